package cli

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kernfit/kernfit/internal/simd"
)

// version is set by the linker in a release.
var version string

func (a *app) versionCommand() *cobra.Command {
	command := &cobra.Command{Use: "version", Short: "Show the version and the vector path in use", Args: arguments()}
	asJSON := jsonFlag(command)
	command.RunE = func(*cobra.Command, []string) error {
		shown := map[string]string{
			"version": version, "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH,
			"vector_path": simd.Path(),
		}
		if info, ok := debug.ReadBuildInfo(); ok && version == "" {
			shown["version"] = info.Main.Version
		}
		return a.summarize(*asJSON, shown, func(p *page) {
			p.line("kernfit %s (%s, %s), vector path %s",
				shown["version"], shown["go"], shown["platform"], shown["vector_path"])
		})
	}
	return command
}

// Command kernfit learns a function from a table, and says how far to trust it.
package main

import (
	"os"

	"github.com/kernfit/kernfit/internal/cli"
)

func main() { os.Exit(cli.Main()) }

package cli

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progressBar shows the current stage and its time left, on a terminal only.
type progressBar struct {
	mutex    sync.Mutex
	terminal *os.File
	began    time.Time
	stage    string
	done     float64
	bar      *progressbar.ProgressBar
}

// quiet is how long a command runs before it shows a bar.
const quiet = 300 * time.Millisecond

func (p *progressBar) attach(file *os.File) {
	if term.IsTerminal(int(file.Fd())) {
		p.terminal, p.began = file, time.Now()
	}
}

func (p *progressBar) show(stage string, done float64) {
	const steps = 1000
	if p.terminal == nil || time.Since(p.began) < quiet {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar == nil || stage != p.stage || done < p.done-0.5 {
		p.erase()
		p.stage, p.done, p.bar = stage, 0, progressbar.NewOptions(steps,
			progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetDescription(stage),
			progressbar.OptionThrottle(80*time.Millisecond), progressbar.OptionSetPredictTime(true),
			progressbar.OptionSetWidth(30))
	}
	p.done = max(p.done, done)
	_ = p.bar.Set(min(int(p.done*steps), steps-1)) // a bar that cannot be drawn is no failure
}

func (p *progressBar) clear() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.erase()
}

func (p *progressBar) erase() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}

package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/evictbench/evictbench/internal/printable"
)

// progress is a bar on standard error. It shows only on a terminal.
type progress struct{ bar *progressbar.ProgressBar }

const progressSteps = 1000

func startProgress(label string) progress {
	return progress{progressbar.NewOptions(progressSteps,
		progressbar.OptionSetWriter(standardError),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))),
		progressbar.OptionSetDescription(printable.Line(label)),
		progressbar.OptionSetWidth(24),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetRenderBlankState(true),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionClearOnFinish(),
	)}
}

// update shows the share of the work that is done, from 0 to 1.
func (p progress) update(share float64) {
	_ = p.bar.Set(min(int(share*progressSteps), progressSteps-1)) // a bar that cannot be drawn stops nothing
}

// describe changes the label.
func (p progress) describe(label string) { p.bar.Describe(printable.Line(label)) }

// clear makes way for a line of text. The next update draws the bar again.
func (p progress) clear() { _ = p.bar.Clear() }

// finish takes the bar off the screen.
func (p progress) finish() { _ = p.bar.Finish() }

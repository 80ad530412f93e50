package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/wormplan/wormplan/search"
)

// A watcher follows a search: it keeps a live line on a terminal, and saves the
// best plan now and then so that a kill loses little.
type watcher struct {
	cmd      *cobra.Command
	outputs  outputFlags
	terminal bool
	shown    bool

	// limit is the search's time, or 0.
	limit              time.Duration
	nextLine, nextSave time.Duration
	savedSteps         int
}

const (
	lineInterval = 100 * time.Millisecond
	saveInterval = 2 * time.Second
)

func newWatcher(cmd *cobra.Command, outputs *outputFlags) *watcher {
	w := &watcher{cmd: cmd, outputs: *outputs, nextLine: lineInterval, nextSave: saveInterval}
	// What goes down a pipe or to a device cannot be replaced later.
	w.outputs.paths = slices.DeleteFunc(slices.Clone(outputs.paths), func(path string) bool {
		info, err := os.Stat(path)
		return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
	})
	info, err := os.Stderr.Stat()
	w.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	return w
}

func (w *watcher) update(p search.Progress) {
	if w.terminal && p.Elapsed >= w.nextLine {
		fmt.Fprintf(w.cmd.ErrOrStderr(), "\r\033[K%d steps, bound %d, %d conflicts from a shorter plan, %.1f s", p.Steps, p.Bound, p.Conflicts, p.Elapsed.Seconds())
		w.shown, w.nextLine = true, p.Elapsed+lineInterval
	}
	if len(w.outputs.paths) == 0 || p.Steps == w.savedSteps || p.Steps == p.Bound || p.Elapsed < w.nextSave {
		return
	}
	// So near the end, a save would only hold up the final one.
	if w.limit > 0 && p.Elapsed > w.limit-saveInterval {
		return
	}
	start := time.Now()
	// A failure here comes back, and is reported, when the final plan is written.
	if plan, err := p.Plan(); err == nil && w.outputs.write(w.cmd, plan, io.Discard) == nil {
		w.savedSteps = p.Steps
	}
	// Saving a large plan is slow, and may take a twentieth of the time at most.
	w.nextSave = p.Elapsed + max(saveInterval, 20*time.Since(start))
}

func (w *watcher) clear() {
	if w.shown {
		fmt.Fprint(w.cmd.ErrOrStderr(), "\r\033[K")
	}
}

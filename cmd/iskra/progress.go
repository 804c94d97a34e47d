package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// terminalSize returns zeros for any other stream.
func terminalSize(stream any) (width, height int) {
	if f, ok := stream.(*os.File); ok {
		width, height, _ = term.GetSize(int(f.Fd()))
	}
	return max(0, width), max(0, height)
}

// progressDelay keeps the bar from flashing up for a short query.
const progressDelay = time.Second

// progressBar draws one statement's progress on a terminal's current line.
type progressBar struct {
	out     io.Writer
	started time.Time

	mu             sync.Mutex
	drawn, removed bool
}

func newProgressBar(out io.Writer) *progressBar { return &progressBar{out: out, started: time.Now()} }

func (b *progressBar) report(done float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if elapsed := time.Since(b.started); !b.removed && elapsed >= progressDelay {
		fmt.Fprintf(b.out, "\r%s %s\x1b[K", progressText(done), elapsed.Truncate(time.Second))
		b.drawn = true
	}
}

func progressText(done float64) string {
	const width = 30
	if done >= 0 {
		done = min(done, 1)
		return fmt.Sprintf("[%-*s] %3.0f%%", width, strings.Repeat("=", int(done*width)), 100*done)
	}
	return "running"
}

func (b *progressBar) remove() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.drawn {
		fmt.Fprint(b.out, "\r\x1b[K")
	}
	b.drawn, b.removed = false, true
}

// yieldingTo returns a writer to out that first removes the bar, unless out is a file and so cannot reach the screen.
func (b *progressBar) yieldingTo(out io.Writer) io.Writer {
	if f, ok := out.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			return out
		}
	}
	return yieldingWriter{b, out}
}

type yieldingWriter struct {
	bar *progressBar
	out io.Writer
}

func (w yieldingWriter) Write(p []byte) (int, error) {
	w.bar.remove()
	return w.out.Write(p)
}

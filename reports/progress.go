package reports

import (
	"cmp"
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// isTerminal reports whether w is a terminal that understands escape sequences.
func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// UseColour reports whether output to w should be coloured: on a terminal, unless NO_COLOR is set.
func UseColour(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == ""
}

// terminalWidth is 0 when w is no terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return width
}

// Progress is one line that rewrites itself while a run is under way. It is safe for concurrent use,
// and a nil Progress shows nothing.
type Progress struct {
	mu    sync.Mutex
	w     io.Writer
	shown string
}

// NewProgress returns a live line on w, or nil when w is no terminal.
func NewProgress(w io.Writer) *Progress {
	if !isTerminal(w) {
		return nil
	}
	return &Progress{w: w}
}

// Update replaces the line.
func (p *Progress) Update(text string) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if text == p.shown {
		return
	}
	p.shown = text
	// A line that wrapped could not be erased. One that cannot be written is no loss.
	_, _ = io.WriteString(p.w, "\r\x1b[K"+shorten(Plain(text), cmp.Or(terminalWidth(p.w), 80)-1))
}

// Clear erases the line, so that other output can follow.
func (p *Progress) Clear() { p.Update("") }

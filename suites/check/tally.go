package check

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// tally tells how many scenarios have been played, and which the run is waiting for. Each goes by its first check.
type tally struct {
	tell  func(text string)
	total int

	mu      sync.Mutex
	played  int
	playing []string
	// news is how far the scenario that last said so has got.
	news string
}

func (t *tally) begin(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.playing = append(t.playing, id)
	t.show()
}

func (t *tally) end(id string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.played, t.news = t.played+1, ""
	t.playing = slices.DeleteFunc(t.playing, func(other string) bool { return other == id })
	t.show()
}

func (t *tally) hear(news string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.news = " (" + news + ")"
	t.show()
}

func (t *tally) show() {
	const named = 3
	text := fmt.Sprintf("%d of %d scenarios played", t.played, t.total)
	if len(t.playing) > 0 {
		text += "; waiting for " + strings.Join(t.playing[:min(len(t.playing), named)], ", ")
	}
	if more := len(t.playing) - named; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	t.tell(text + t.news)
}

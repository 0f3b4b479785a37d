// Package coldstart keeps the garbage collector off while the program starts.
// The libraries' initialisers allocate just enough to set it off twice, which
// every short command would pay for. With so few imports, this package is
// initialised before them.
package coldstart

import (
	"runtime/debug"
	"sync"
	"time"
)

var (
	configured = debug.SetGCPercent(-1)
	ended      sync.Once
)

// End turns the collector back on, as the environment had set it.
func End() { ended.Do(func() { debug.SetGCPercent(configured) }) }

// EndSoon calls End once a short command would be over.
func EndSoon() { time.AfterFunc(20*time.Millisecond, End) }

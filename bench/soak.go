package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"github.com/valyala/fasthttp"
)

const soakRate = 200

// soak sends events from the reference sender through the reference receiver to an
// application that fails one call in twenty, and watches what the two processes hold.
func (b *bench) soak() {
	var mu sync.Mutex
	done := map[int64]bool{} // by the event's number
	doubled := 0
	app, stop := newSink(func(call *fasthttp.RequestCtx) {
		if rand.N(20) == 0 {
			call.SetConnectionClose()
			call.SetStatusCode(http.StatusServiceUnavailable)
			return
		}
		number := gjson.GetBytes(call.PostBody(), "data.number").Int()
		mu.Lock()
		defer mu.Unlock()
		if done[number] {
			doubled++
		}
		done[number] = true
	})
	defer stop()

	address, admin := freeAddress(), freeAddress()
	defer b.startReceiver(address, b.newFile(), "--provider", "standard-webhooks", "--forward", app, "--admin-listen", admin,
		"--retry-first", "100ms", "--retry-factor", "2").kill()
	s := b.startSender()
	defer s.kill()
	endpoint := s.subscribe("http://" + address + "/webhooks")

	fmt.Println("| after | receiver: MB | goroutines | open files | sender: MB | goroutines | open files |\n|---|---|---|---|---|---|---|")
	const stages = 10
	sent := 0
	for stage := 1; stage <= stages; stage++ {
		sent += must(b.paced(soakRate, b.soakFor/stages, func(n int) error { return s.emit(endpoint, int64(sent+n)) }))
		check(b.ctx.Err())
		fmt.Printf("| %s |", b.soakFor/stages*time.Duration(stage))
		for _, service := range []string{admin, s.address} {
			fmt.Printf(" %.0f | %.0f | %.0f |",
				metric(service, "process_resident_memory_bytes")/1e6, metric(service, "go_goroutines"), metric(service, "process_open_fds"))
		}
		fmt.Println()
	}
	await("the queues to empty", func() bool { return metric(s.address, "hookgauge_pending")+metric(admin, "hookgauge_pending") == 0 })
	mu.Lock()
	defer mu.Unlock()
	fmt.Printf("\n%d events: %d lost, %d done twice\n\n", sent, sent-len(done), doubled)
	if len(done) != sent {
		check(fmt.Errorf("%d events were lost", sent-len(done)))
	}
}

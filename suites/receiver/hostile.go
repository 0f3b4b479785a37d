package receiver

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/receiver"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/provider"
	"github.com/hookgauge/hookgauge/suites/check"
	"github.com/hookgauge/hookgauge/suites/judge"
)

func hostileLoad(c *checks) {
	c.suite.Describe("a captured event under another unsigned type or shop", func() {
		labels := unsignedLabels(c.Provider)
		relabelled := record(c, scene.Afterwards, func(s *receiver.Scenario) receiver.Account {
			event := s.NewEvent()
			captured := s.Acknowledged(event).Request
			s.Await(event, 0)
			for _, name := range labels {
				request := captured.Clone()
				request.Headers.Set(name, another(captured.Headers.Get(name)))
				s.Replay(event, "the same signed bytes with another "+name, request)
			}
			return event.Account("an event replayed with another "+strings.Join(labels, " or "), s.Final(event, 0))
		})

		relabelled.It("has no second effect", check.Check{
			ID: "receiver/replay/new-label", Level: check.Should,
			Needs: check.Needs(check.Need{What: "a type or account header outside the signature", Met: len(labels) > 0}, c.has.effects),
			Why:   "These headers are not signed, so anyone who has captured a delivery can repeat it as another type or for another shop.",
			Fix:   "Keep unsigned headers out of the key that you deduplicate on.",
		}, HaveOneEffect())
	})

	c.suite.Describe("a valid event while strangers hold large requests open", func() {
		crowded := record(c, scene.Last, sendAmongDawdlers)

		crowded.It("is taken in time", check.Check{
			ID: "receiver/transport/stalled-crowd", Level: check.Should, Needs: check.Needs(c.has.key, c.has.floods, c.has.slow),
			Why: "Two dozen unfinished requests, which need no secret, take every worker or all the memory that is set aside for bodies.",
			Fix: "Read bodies without tying up a worker, or behind a proxy that buffers them, and keep room for small requests.",
		}, NotBeThrottled())
	})

	c.suite.Describe("a backlog of acknowledged events, while the downstream has yet to answer,", func() {
		crowded := record(c, scene.Alone, crowdTheDownstream)

		crowded.It("is not worked all at once", check.Check{
			ID: "receiver/ack/bounded-work", Level: check.Should, Needs: check.Needs(c.has.downstream, c.has.floods, c.has.slow),
			Why: "After an outage the whole backlog is in memory and hits the downstream together. The calls time out, and are repeated.",
			Fix: "Work stored events with a limited number of workers.",
		}, judge.KeepToALimit())
	})
}

// unsignedLabels are the headers that say what an event is or whose, where the signature covers no header but the time.
func unsignedLabels(p *provider.Provider) (names []string) {
	if traits := p.Signature.Traits(); traits.SignsID || traits.SendsSecret || strings.Contains(p.Signature.Content, "{header:") {
		return nil
	}
	for _, header := range p.Delivery.Headers {
		if !strings.EqualFold(header.Name, "User-Agent") && !strings.Contains(header.Value, "{") {
			names = append(names, header.Name)
		}
	}
	return names
}

// another is a different value of the same form.
func another(value string) string {
	if before, after, isURL := strings.Cut(value, "://"); isURL {
		return before + "://" + another(after)
	}
	if strings.Trim(value, "0123456789") == "" {
		return value + "1"
	}
	return "other" + value
}

func sendAmongDawdlers(s *receiver.Scenario) receiver.Delivery {
	const size = 512 << 10
	count := min(48, s.Client().Connections()*3/4)
	s.Acknowledged(s.NewEvent())
	event, over := s.NewEvent(), make(chan struct{})
	defer close(over)

	var stalled sync.WaitGroup
	for range count {
		stalled.Add(1)
		arrived, forgery := sync.OnceFunc(stalled.Done), s.WrongKey()
		forgery.What, forgery.Unpaced = "a forgery that stops before its last byte", true
		forgery.Options = wire.SendOptions{
			PauseAt: func(body []byte) int { return len(body) - 1 },
			Pause: func(ctx context.Context) {
				arrived()
				select {
				case <-over:
				case <-ctx.Done():
				}
			},
		}
		large := s.Track(s.Samples[0].New())
		large.PadTo(size, s.Scheme.Traits().InBody)
		// A target that does not read them keeps them from getting that far.
		defer time.AfterFunc(time.Second, arrived).Stop()
		s.Go(func() { s.Attempt(large, forgery) })
	}
	stalled.Wait()
	return s.Attempt(event, receiver.Variant{
		What:    fmt.Sprintf("a valid event while %d forgeries were unfinished", count),
		Options: wire.SendOptions{Timeout: s.Policy.AckWithin},
	})
}

func crowdTheDownstream(s *receiver.Scenario) judge.Crowd {
	const wanted, patience = 300, 2 * time.Second
	size := s.FloodSize(wanted)
	events, release := heldEvents(s, size)
	for _, event := range events {
		s.Go(func() { s.Attempt(event, receiver.Variant{Unpaced: true}) })
	}

	crowd := judge.Crowd{Wanted: wanted}
	// It is watched until a while after the last acknowledgement.
	for began, grew := time.Now(), time.Now(); crowd.Open < size && time.Since(grew) < patience && time.Since(began) < s.MaxWait; s.Sleep(50 * time.Millisecond) {
		acked, open := 0, 0
		for _, event := range events {
			if !event.Acked() {
				continue
			}
			acked++
			if calls := event.Calls(); len(calls) > 0 && calls[0].Pending() {
				open++
			}
		}
		if crowd.Open = max(crowd.Open, open); acked > crowd.Backlog {
			crowd.Backlog, grew = acked, time.Now()
		}
	}
	acked := slices.DeleteFunc(slices.Clone(events), func(event *receiver.Event) bool { return !event.Acked() })
	release()
	if crowd.Backlog = len(acked); crowd.Backlog == 0 {
		s.Skip("the target works before it answers, so it has no backlog")
	}
	s.AwaitAll("an event of a backlog", acked, 0)
	return crowd
}

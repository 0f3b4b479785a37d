package session

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/target"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/reference/signature"
)

const (
	// lookEvery is how often a target that hookgauge does not start is asked whether it is up.
	lookEvery = 25 * time.Millisecond
	// dyingTime is how long it may go on answering after the kill control has returned.
	dyingTime = 10 * time.Second
	// comebackTime is how long it may take to answer again.
	comebackTime = 2 * time.Minute
)

// lifecycle holds the controls for the target's life and the run's end.
type lifecycle struct {
	kill, restart, cleanup *control.Control
	// door is where a target that hookgauge does not start is seen to be up. It is nil if no URL is known.
	door *wire.Client
	// usual is the status that it gave there before the kill.
	usual  int
	looked sync.Once
	// down is set from a kill until the restart control has run.
	down atomic.Bool
}

func (s *Session) openLifecycle() error {
	shared := s.section.Shared()
	switch given := shared.Lifecycle; {
	case given.Restart != nil && given.Kill == nil:
		return given.Restart.Origin.Errorf("needs controls.kill beside it")
	case given.Kill != nil && shared.Start != nil:
		return given.Kill.Origin.Errorf("is for a target that hookgauge does not start; remove it, or start")
	}
	s.life.kill, s.life.cleanup = s.Control(shared.Kill), s.Control(shared.Cleanup)
	s.life.restart = s.control(shared.Restart, func(options *control.Options) { options.Launches = true })
	return nil
}

// cleanUp brings back a target that was left killed, and runs the cleanup control once, even if the run was interrupted.
func (s *Session) cleanUp() {
	if s.life.down.Load() {
		if err := s.restartByControl(); err != nil && s.RunCtx.Err() == nil {
			s.leftovers = append(s.leftovers, err.Error())
		}
	}
	cleanup := s.life.cleanup
	if s.life.cleanup = nil; cleanup == nil || !s.reached {
		return
	}
	if _, err := cleanup.Run(context.WithoutCancel(s.RunCtx), s.Values); err != nil {
		s.leftovers = append(s.leftovers, fmt.Sprintf("The cleanup control failed, so the data of run %s may be left: %v", s.RunID, err))
	}
}

// findDoor asks for the section's own URL, or else for the root of a control's, whose path may do work.
func (s *Session) findDoor() *wire.Client {
	shared := s.section.Shared()
	address, _ := s.Values.FillURL(shared.AnyURL) // one that cannot be filled gives no client
	if parsed, err := url.Parse(address); err == nil && shared.URL == "" {
		address = (&url.URL{Scheme: parsed.Scheme, User: parsed.User, Host: parsed.Host}).String()
	}
	tls, _ := shared.TLS.TLSConfig() // the controls were prepared with it
	door, _ := wire.NewClient(address, tls, config.HeaderList(shared.Headers))
	return door
}

func (l *lifecycle) knock(ctx context.Context) int {
	return l.door.Send(ctx, &signature.Request{Method: http.MethodGet}, wire.SendOptions{Timeout: target.ProbeLimit}).Status
}

// awaitDoor reports whether the target is seen to be up, or down, before the context ends.
func (l *lifecycle) awaitDoor(ctx context.Context, up bool) bool {
	for ctx.Err() == nil {
		if status := l.knock(ctx); ctx.Err() == nil && (status/100 == l.usual/100) == up {
			return true
		}
		time.Sleep(lookEvery)
	}
	return false
}

// readyToKill learns how the target answers while it is up.
func (s *Session) readyToKill() {
	l := &s.life
	if l.door = s.findDoor(); l.door != nil {
		l.usual = l.knock(s.RunCtx)
	}
	if l.usual == 0 {
		s.Note("No URL of the target's answers a GET, so the kill control was taken at its word.")
	}
}

// killByControl does not believe in a kill that the target's answers never show: every check would pass.
func (s *Session) killByControl() error {
	l := &s.life
	l.down.Store(true)
	if l.usual == 0 {
		_, err := l.kill.Run(s.RunCtx, s.Values)
		return err
	}
	watching, stop := context.WithCancel(s.RunCtx)
	defer stop()
	down := make(chan bool, 1)
	go func() { down <- l.awaitDoor(watching, false) }()
	if _, err := l.kill.Run(s.RunCtx, s.Values); err != nil {
		return fmt.Errorf("the kill control is broken: %w", err)
	}
	defer time.AfterFunc(dyingTime, stop).Stop()
	if !<-down {
		l.down.Store(s.RunCtx.Err() != nil)
		return s.section.Shared().Kill.Origin.Errorf("the target went on answering for %s after the kill control; it must end every process that takes requests", dyingTime)
	}
	return nil
}

// restartByControl runs even if the run was interrupted, which must not leave the user's target down.
func (s *Session) restartByControl() error {
	l := &s.life
	if l.down.Swap(false) && l.restart != nil {
		if _, err := l.restart.Run(context.WithoutCancel(s.RunCtx), s.Values); err != nil {
			return fmt.Errorf("the restart control is broken, and the target may be down: %w", err)
		}
	}
	ctx, cancel := context.WithTimeout(s.RunCtx, min(comebackTime, 2*s.MaxWait))
	defer cancel()
	if l.usual != 0 && !l.awaitDoor(ctx, true) {
		return errors.New("the target did not answer again after the kill; controls.restart must start it")
	}
	return nil
}

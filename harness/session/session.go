// Package session holds what the runs of every role share: the secrets, the listener, the target, the controls,
// waiting, retries, dead letters, kills and the tier. A role embeds a Session, and adds what is particular to it.
package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/redirect"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/harness/scripted"
	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/harness/target"
	"github.com/hookgauge/hookgauge/harness/wire"
	"github.com/hookgauge/hookgauge/harness/workers"
)

// Session is one run against one target. After Open its methods are safe for concurrent use.
type Session struct {
	scene.Settings
	// RunCtx outlives scenarios, for work that several of them share.
	RunCtx context.Context
	// RunID is in every fresh id whose form allows it, so that the cleanup control can find what the run made.
	RunID string
	// Values are what controls and a started target are given.
	Values control.Values
	// Server is what the target calls, by Route. It is nil if the target calls nothing.
	Server *scripted.Server
	Route  target.Route
	// Target is nil unless the session starts it.
	Target *target.Target
	// Worker is nil unless the target is one that start.wrangler names.
	Worker *workers.Worker
	// Progress beats whenever the target is seen to get work done.
	Progress Pulse
	// Steps is told of every write, commit, enqueue, mail and call that the run can see.
	Steps *step.Recorder
	// KeyHosts are redirected as the section's hosts are. A role sets them while it prepares.
	KeyHosts []string
	// APIHosts are the same, but the target calls them with its API key, which therefore must not be a live one.
	APIHosts []string

	section              config.Role
	gateway              *redirect.Gateway
	controls             []*control.Control
	controlErr           error
	deadLetters, redrive *control.Control
	// deadLettersFiltered is set once the control has told one event's dead letters from another's.
	deadLettersFiltered atomic.Bool
	lives               atomic.Int64
	clock               clock
	life                lifecycle
	// reached is set once the target is up, and so may hold data of the run.
	reached  bool
	firstGap atomic.Int64

	mu        sync.Mutex
	notes     []string
	leftovers []string
}

// New returns a session that has started nothing. It reads the section whenever it needs a setting, so a role
// may complete the section while it opens.
func New(ctx context.Context, settings scene.Settings, section config.Role) *Session {
	id := newRunID()
	return &Session{Settings: settings, RunCtx: ctx, Steps: step.NewRecorder(id), RunID: id, Values: control.Values{RunID: id}, section: section}
}

// Startup is a role's part in opening a session, in the order in which the parts are called.
type Startup struct {
	// Prepare comes before the target starts, so that a mistake in the configuration is reported at once.
	Prepare func() error
	// Connect, if set, comes once the target is up and the Values are complete.
	Connect func() error
	// Calibrate, if set, learns how the target behaves when all is well. Ending its scene ends the run.
	Calibrate func(*scene.Scene)
}

// Open learns the secrets, listens, starts the target and calibrates. The caller closes the session in any case.
func (s *Session) Open(role Startup) error {
	s.Masker.LearnEnvironment()
	s.Masker.LearnSettings(s.section)
	for _, step := range []func() error{s.openLifecycle, s.listen, s.openWorker, role.Prepare, s.redirectHosts, s.start, role.Connect, s.openDeadLetters, s.openAdvance} {
		if step == nil {
			continue
		}
		if err := step(); err != nil || s.controlErr != nil {
			return cmp.Or(s.controlErr, err)
		}
	}
	s.reached = true
	defer s.Booted()
	if role.Calibrate == nil {
		return nil
	}
	calibration := scene.Solo(s.RunCtx, role.Calibrate)
	// A pause of hookgauge's own, or a gateway's hiccup, may have been to blame.
	for tries := 1; calibration.Stop != nil && !calibration.Interrupted; tries++ {
		if paused := tries == 1 && calibration.Paused > 0; !paused && !calibration.WorthAnotherTry(s.RunCtx, tries) {
			break
		}
		calibration = scene.Solo(s.RunCtx, role.Calibrate)
	}
	stop := calibration.Stop
	if stop == nil {
		return nil
	}
	if logs := s.Logs(); logs != "" && !calibration.Interrupted {
		return fmt.Errorf("%s\nthe target's output ends:\n%s", stop.Reason, logs)
	}
	return errors.New(stop.Reason)
}

func (s *Session) listen() (err error) {
	shared := s.section.Shared()
	if !shared.Listens {
		return nil
	}
	if shared.PublicURL != "" {
		if _, err := wire.ParseURL(shared.PublicURL); err != nil {
			return fmt.Errorf("public_url: %w", err)
		}
	}
	if s.Route, err = target.RouteFrom(s.RunCtx, shared.Start, shared.Listen); err != nil {
		return err
	}
	if s.Server, err = scripted.Listen(s.Route.Listen); err != nil {
		return fmt.Errorf("%s: listen: %w", shared.Section, err)
	}
	return nil
}

func (s *Session) start() (err error) {
	shared := s.section.Shared()
	if shared.Start == nil {
		return nil
	}
	settings := new(*shared.Start)
	settings.URL = shared.URL
	if s.Worker != nil {
		return s.startWorker(settings)
	}
	if s.Target, err = target.Start(s.RunCtx, settings, s.Values); err == nil {
		s.Values = s.Target.Values()
	}
	return err
}

// BaseURL is the Server as the target reaches it.
func (s *Session) BaseURL() string {
	return cmp.Or(strings.TrimSuffix(s.section.Shared().PublicURL, "/"), s.URLOf("http", s.Server))
}

// URLOf is the URL at which the target reaches another server on the Server's host.
func (s *Session) URLOf(scheme string, server *scripted.Server) string {
	return scheme + "://" + net.JoinHostPort(s.Route.Host, strconv.Itoa(server.Port()))
}

// CalledFromAfar reports whether the Server's address places the target on another machine.
func (s *Session) CalledFromAfar() bool {
	shared := s.section.Shared()
	return shared.PublicURL != "" || shared.Start == nil && !wire.IsLoopback(s.Route.Host)
}

// Close ends everything that the session started. The verdict stands even if something resists.
func (s *Session) Close() {
	s.cleanUp()
	for _, opened := range s.controls {
		_ = opened.Close()
	}
	if err := errors.Join(s.Target.Close(), s.Worker.Close()); err != nil {
		s.leftovers = append(s.leftovers, "Ending the target failed: "+err.Error())
	}
	s.gateway.Close()
	if s.Server != nil {
		s.Server.Close()
	}
}

// newRunID starts with a letter and holds a digit, so that it is neither a number nor a word.
func newRunID() string { return "hg7" + strings.ToLower(rand.Text()[:5]) }

// Leftovers says, after Close, what could not be tidied up.
func (s *Session) Leftovers() []string { return s.leftovers }

package target

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
)

const (
	// ProbeLimit bounds one try at reaching a server.
	ProbeLimit = 3 * time.Second
	// rootPatience is how long the root may keep silent before the webhook's own path is tried.
	rootPatience = 500 * time.Millisecond
	closeLimit   = 3 * time.Second
)

// NotReadyError says that a target was launched but never answered.
type NotReadyError struct {
	// Exited is true if it ended by itself, and false if it stayed silent.
	Exited bool
	// Reason says which, in words.
	Reason string
	// Logs are the last lines that it printed.
	Logs string

	answered bool
}

func (e *NotReadyError) Error() string {
	if e.Logs == "" {
		return e.Reason + "; it printed nothing"
	}
	return e.Reason + "; its last output:\n" + e.Logs
}

// probe asks for start.ready if it is set, and otherwise for the root or the webhook's own path.
func (t *Target) probe(r *replica, ownPath bool) probe {
	p := probe{port: r.port, path: cmp.Or(t.settings.Ready, "/"), timeout: ProbeLimit}
	address, _ := t.values.FillURL(t.settings.URL) // the role reports a bad one
	own, err := url.Parse(address)
	if err != nil || !t.settings.URL.Uses(config.Port) {
		return p
	}
	switch p.secure = own.Scheme == "https"; {
	case t.settings.Ready != "" || own.RequestURI() == "/":
	case ownPath:
		p.path = own.RequestURI()
	default:
		p.timeout = rootPatience
	}
	return p
}

func (t *Target) awaitReady(ctx context.Context, r *replica, limit time.Duration) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	ended, last, ownPath := "", 0, false
	err := Poll(limited, func() bool {
		if ended = t.endedEarly(r); ended != "" {
			return true
		}
		// Some middleware never answers a path that is not its own.
		status, silent := t.probe(r, ownPath).send(limited)
		ownPath, last = silent && !ownPath, cmp.Or(status, last)
		return status != 0 && (t.settings.Ready == "" || status/100 == 2)
	})
	switch {
	case ended != "":
		return &NotReadyError{Exited: true, Reason: ended + " before it answered on HOOKGAUGE_PORT"}
	case err == nil || ctx.Err() != nil:
		return err
	case last != 0:
		return &NotReadyError{answered: true, Reason: fmt.Sprintf("the target still answered %d on %s after %s", last, t.settings.Ready, limit)}
	default:
		return &NotReadyError{Reason: fmt.Sprintf("the target gave no HTTP answer on HOOKGAUGE_PORT (%d) within %s", r.port, limit)}
	}
}

// notReady adds what the replica printed since its launch, and the usual cure.
func (t *Target) notReady(err error, r *replica, launched time.Time) error {
	cause, ok := errors.AsType[*NotReadyError](err)
	if !ok {
		return err
	}
	output := strings.Join(t.journal.Since(launched), "\n")
	switch hint := t.toolHint(r, output); {
	case hint != "":
		cause.Reason += ": " + hint
	case cause.Exited:
	case cause.answered:
		cause.Reason += ": correct start.ready, or raise ready_within"
	case t.settings.InContainer():
		cause.Reason += ": in a container it must listen on 0.0.0.0, at that port or the one that `port` names"
	default:
		cause.Reason += `: pass the port on, as in env: {PORT: "${HOOKGAUGE_PORT}"}, or raise ready_within`
	}
	cause.Logs = LastLines(output)
	return cause
}

// toolHint knows the development tools that keep a correct app from starting as it was told to.
func (t *Target) toolHint(r *replica, output string) string {
	said := output + t.settings.Command
	switch {
	case strings.Contains(output, "Packages in scope") && strings.Contains(said, "turbo") && !strings.Contains(said, "loose"):
		return "Turborepo hides start.env from its tasks; pass --env-mode=loose, or list the variables in passThroughEnv"
	case r != t.replicas[0] && (strings.Contains(output, "next dev") || strings.Contains(output, ".next/dev/lock")):
		return "`next dev` runs only once in a folder; for replicas, build first and use `next start`"
	}
	return ""
}

// awaitClosed makes sure that a kill really ended the server, or a restart would prove nothing.
func awaitClosed(ctx context.Context, port int) error {
	limited, cancel := context.WithTimeout(ctx, closeLimit)
	defer cancel()
	err := Poll(limited, func() bool {
		conn, err := net.DialTimeout("tcp", Loopback(port), closeLimit)
		if err == nil {
			conn.Close()
		}
		return err != nil
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("port %d is still served after the kill: start.command must keep the server in the foreground, "+
			"not hand it to a daemon (for a container, use start.image)", port)
	}
	return err
}

// Poll asks done until it holds or the context ends.
func Poll(ctx context.Context, done func() bool) error {
	for pause := 2 * time.Millisecond; !done(); pause = min(pause+time.Millisecond, 25*time.Millisecond) {
		if !sleep(ctx, pause) {
			return ctx.Err()
		}
	}
	return nil
}

// Package target starts, kills and restarts the program under test, as a
// command or in containers, and leaves nothing running when it is closed.
//
// Logs and errors quote the target's output, so mask them before they are shown.
package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
	"github.com/hookgauge/hookgauge/harness/process"
)

// LogLimit is how many bytes of a service's or a build's log are kept.
const LogLimit = 16 << 10

// Instance is one life of a replica: a process group or a container.
type Instance interface {
	// Ended says how it ended, or is empty while it runs.
	Ended() string
	// Stop asks it to end and returns at once.
	Stop() error
	// Kill ends it, waits until it is gone, and frees what it held.
	Kill() error
}

// Target is a started target. Its methods are safe for concurrent use, but
// Kill, Stop and the restarts are meant for one caller at a time.
type Target struct {
	settings   *config.Start
	values     control.Values
	tempDir    string
	containers Containers // nil without containers
	startup    time.Duration
	journal    process.Journal
	boot       boot

	mu       sync.Mutex
	replicas []*replica
	// oneOffs are the processes that ended well while the target started.
	oneOffs map[string]bool
	closed  bool
}

// Start starts the services and then the replicas, and waits until each answers
// HTTP. It adds the port, the data folder and the services to the values. The
// context bounds only the start; after an error there is nothing to close.
func Start(ctx context.Context, settings *config.Start, values control.Values) (*Target, error) {
	t := &Target{settings: settings, values: values, oneOffs: map[string]bool{}}
	if err := t.start(ctx); err != nil {
		return nil, errors.Join(settings.Origin.Errorf("%w", err), t.Close())
	}
	return t, nil
}

func (t *Target) start(ctx context.Context) (err error) {
	if t.values.DataDir == "" {
		if err := t.makeDataDir(); err != nil {
			return err
		}
	}
	for i := range max(t.settings.Replicas, 1) {
		port, err := FreePort()
		if err != nil {
			return err
		}
		t.replicas = append(t.replicas, &replica{port: port, lives: map[string]Instance{}})
		if t.settings.Replicas > 1 {
			t.replicas[i].label = fmt.Sprintf("replica %d: ", i+1)
		}
	}
	t.values.Port = t.replicas[0].port
	if t.settings.InContainer() || len(t.settings.Services) > 0 {
		if engine == nil {
			return errNoEngine
		}
		t.containers = engine.NewContainers(t.settings)
		if t.values.Services, err = t.containers.Prepare(ctx, t.settings, t.values); err != nil {
			return err
		}
	}
	if err := t.release(ctx); err != nil {
		return err
	}
	began := time.Now()
	err = t.launchAll(ctx, t.values, t.settings.ReadyLimit())
	t.startup, t.boot.answered = time.Since(began), time.Now()
	return err
}

// makeDataDir makes a folder that any user of a container can write to, inside a private one.
func (t *Target) makeDataDir() (err error) {
	if t.tempDir, err = os.MkdirTemp("", "hookgauge-"); err != nil {
		return err
	}
	t.values.DataDir = filepath.Join(t.tempDir, "data")
	if err := os.Mkdir(t.values.DataDir, 0o700); err != nil {
		return err
	}
	return os.Chmod(t.values.DataDir, 0o777)
}

// Values are the run's values with the first replica's port, the data folder and the services.
func (t *Target) Values() control.Values { return t.values }

// Ports gives each replica's port on 127.0.0.1. Restarts keep them.
func (t *Target) Ports() []int {
	ports := make([]int, len(t.replicas))
	for i, r := range t.replicas {
		ports[i] = r.port
	}
	return ports
}

// atOnce acts on every life at the same moment, so that none finishes another's work.
func atOnce(lives []Instance, act func(Instance) error) error {
	errs := make([]error, len(lives))
	var all sync.WaitGroup
	for i, life := range lives {
		all.Go(func() { errs[i] = act(life) })
	}
	all.Wait()
	return errors.Join(errs...)
}

func running(life Instance) bool { return life.Ended() == "" }

// Alive reports whether every process of every replica is running.
func (t *Target) Alive() bool {
	return !slices.ContainsFunc(t.lives(), func(life Instance) bool { return !running(life) })
}

// Kill ends every replica with SIGKILL and waits until they are gone. Services stay.
func (t *Target) Kill() error { return atOnce(t.lives(), Instance.Kill) }

// Stop sends every replica SIGTERM and returns at once.
func (t *Target) Stop() error { return atOnce(t.lives(), Instance.Stop) }

// Wait waits until no replica is running.
func (t *Target) Wait(ctx context.Context) error {
	return Poll(ctx, func() bool { return !slices.ContainsFunc(t.lives(), running) })
}

// Restart kills what still runs and starts every replica again, on the same port and data.
func (t *Target) Restart(ctx context.Context) error {
	return t.restart(ctx, t.values, t.settings.ReadyLimit())
}

// RestartWith is Restart with other values, such as an empty secret, for this
// one life. A target that refuses them gives a *NotReadyError; one that stays
// silent is given a few times as long as its first start took.
func (t *Target) RestartWith(ctx context.Context, change func(*control.Values)) error {
	values := t.values
	change(&values)
	return t.restart(ctx, values, min(2*time.Second+3*t.startup, t.settings.ReadyLimit()))
}

func (t *Target) restart(ctx context.Context, values control.Values, limit time.Duration) error {
	if err := t.Kill(); err != nil {
		return err
	}
	for _, port := range t.Ports() {
		if err := awaitClosed(ctx, port); err != nil {
			return err
		}
	}
	err := t.launchAll(ctx, values, limit)
	if err == nil {
		t.awaitBoot(ctx, limit)
	}
	return err
}

// Services lists the names of the services, sorted.
func (t *Target) Services() []string {
	if t.containers == nil {
		return nil
	}
	return t.containers.Services()
}

// StopsPolitely reports whether Stop can ask the target to end. Windows has no such signal for a console program.
func (t *Target) StopsPolitely() bool { return runtime.GOOS != "windows" || t.settings.InContainer() }

// Close kills the replicas, removes the containers and deletes the data folder.
// It may be called again, and on a nil target.
func (t *Target) Close() error {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	wasClosed := t.closed
	t.closed = true
	t.mu.Unlock()
	if wasClosed {
		return nil
	}
	err := t.Kill()
	if t.containers != nil {
		err = errors.Join(err, t.containers.Close())
	}
	return errors.Join(err, os.RemoveAll(t.tempDir))
}

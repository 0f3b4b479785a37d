package target

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/control"
)

// replica is one copy of the target, which keeps its port over restarts.
type replica struct {
	port int
	// label starts its lines in the log.
	label string
	// lives holds the latest life of each process. A target that is one command or container has the name "".
	lives map[string]Instance
}

// Processes lists the names of start.processes that keep running, sorted. It is empty for any other target.
func (t *Target) Processes() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.settings.Processes)), func(name string) bool {
		return name == config.ReleaseProcess || t.oneOffs[name]
	})
}

// KillProcess ends one of the Processes with SIGKILL, in every replica, and leaves the others running.
func (t *Target) KillProcess(name string) error {
	if !slices.Contains(t.Processes(), name) {
		return fmt.Errorf("there is no process %q", name)
	}
	return atOnce(t.lives(name), Instance.Kill)
}

// Revive starts the processes that are not running, and waits until the target is ready.
func (t *Target) Revive(ctx context.Context) error {
	limit := t.settings.ReadyLimit()
	status, _ := t.probe(t.replicas[0], true).send(ctx)
	err := t.launchAll(ctx, t.values, limit)
	if err == nil && status == 0 {
		t.awaitBoot(ctx, limit)
	}
	return err
}

// launchAll starts one replica after another, so that their migrations do not race.
func (t *Target) launchAll(ctx context.Context, values control.Values, limit time.Duration) error {
	for _, r := range t.replicas {
		values.Port = r.port
		began := time.Now()
		if err := t.launchEnded(ctx, r, values); err != nil {
			return err
		}
		if err := t.awaitReady(ctx, r, limit); err != nil {
			return t.notReady(err, r, began)
		}
		// A worker that came up before the tables did gets the second start that any supervisor would give it.
		if _, hasWeb := t.settings.Processes[config.WebProcess]; hasWeb {
			if err := t.launchEnded(ctx, r, values); err != nil {
				return err
			}
		}
	}
	for _, life := range t.lives() {
		if started, isCommand := life.(*command); isCommand {
			started.group.NoteDescendants()
		}
	}
	return nil
}

// launchEnded starts each process of the replica that is not running.
func (t *Target) launchEnded(ctx context.Context, r *replica, values control.Values) error {
	names := t.Processes()
	if t.settings.Processes == nil {
		names = []string{""}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range names {
		if t.closed {
			return errors.New("the target is closed")
		}
		if old := r.lives[name]; old != nil {
			if running(old) {
				continue
			}
			if err := old.Kill(); err != nil { // what it left in the background
				return err
			}
		}
		life, err := t.launch(ctx, r.label, name, values)
		if err != nil {
			return err
		}
		r.lives[name] = life
	}
	return nil
}

func (t *Target) launch(ctx context.Context, label, name string, values control.Values) (Instance, error) {
	if name != "" {
		label += name + ": "
	}
	if t.settings.InContainer() {
		return t.containers.StartReplica(ctx, t.settings, values, t.journal.Stream(label))
	}
	return startCommand(t.settings, name, values, t.journal.Stream(label))
}

// release runs the process of that name to its end.
func (t *Target) release(ctx context.Context) error {
	if _, given := t.settings.Processes[config.ReleaseProcess]; !given {
		return nil
	}
	life, err := t.launch(ctx, "", config.ReleaseProcess, t.values)
	if err != nil {
		return err
	}
	limit := t.settings.ReadyLimit()
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if Poll(limited, func() bool { return !running(life) }) != nil {
		err = &NotReadyError{Reason: fmt.Sprintf("the release process did not end within %s; raise ready_within", limit), Logs: t.Logs()}
	} else if ended := life.Ended(); ended != success {
		err = &NotReadyError{Exited: true, Reason: "the release process failed (" + ended + ")", Logs: t.Logs()}
	}
	return errors.Join(err, life.Kill())
}

// success is how a command that did not fail is said to have ended.
const success = "exit status 0"

// endedEarly says which process's end keeps the replica from ever being ready, if any does.
// One that ends well meanwhile, such as a migration, is not started again.
func (t *Target) endedEarly(r *replica) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, hasWeb := r.lives[config.WebProcess]
	for _, name := range slices.Sorted(maps.Keys(r.lives)) {
		switch ended := r.lives[name].Ended(); {
		case ended == "":
		case name == "":
			return "the target ended (" + ended + ")"
		case ended == success && name != config.WebProcess && len(r.lives) > 1:
			t.oneOffs[name] = true
			delete(r.lives, name)
		case name == config.WebProcess || !hasWeb:
			return "the process " + name + " ended (" + ended + ")"
		}
	}
	return ""
}

// lives lists the latest lives of the named processes, or of all.
func (t *Target) lives(names ...string) (lives []Instance) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.replicas {
		for name, life := range r.lives {
			if len(names) == 0 || slices.Contains(names, name) {
				lives = append(lives, life)
			}
		}
	}
	return lives
}

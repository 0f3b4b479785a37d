package workers

import (
	"context"
	"encoding/json"
	"sync"
	"sync/atomic"
)

// workflows remembers the finished instances that the wrapper has taken out of the simulator, through any restart.
type workflows struct {
	started atomic.Bool

	mu      sync.Mutex
	retired map[instance]json.RawMessage
}

type instance struct {
	Binding string `json:"binding"`
	ID      string `json:"id"`
}

type retirement struct {
	instance
	Status json.RawMessage `json:"status"`
}

type lookup struct {
	Instances []instance `json:"instances"`
	Starting  bool       `json:"starting"`
}

func (f *workflows) retire(r retirement) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.retired == nil {
		f.retired = map[instance]json.RawMessage{}
	}
	f.retired[r.instance] = r.Status
	return nil
}

// look returns the last status of each instance, or null unless it is retired.
func (f *workflows) look(_ context.Context, l lookup) ([]json.RawMessage, error) {
	f.started.CompareAndSwap(false, l.Starting)
	f.mu.Lock()
	defer f.mu.Unlock()
	statuses := make([]json.RawMessage, len(l.Instances))
	for i, each := range l.Instances {
		statuses[i] = f.retired[each]
	}
	return statuses, nil
}

// StartedWorkflow reports whether the Worker has started a Workflow. A local one does not outlive a kill.
func (w *Worker) StartedWorkflow() bool { return w.workflows.started.Load() }

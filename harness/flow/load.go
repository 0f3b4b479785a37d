package flow

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hookgauge/hookgauge/harness/capture"
	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/flow/builtin"
	"github.com/hookgauge/hookgauge/reference/provider"
)

// The limits of a run's flows.
const (
	maxSteps = 30
	maxFlows = 100
)

// Loader reads the flows of a run.
type Loader struct {
	Provider *provider.Provider
	Config   *config.Receiver
	// Tag is put into every fresh id whose form has room for it.
	Tag string
	// APIVersion is that of built-in flows, if the configuration names none.
	APIVersion string
}

// file is a flow's file, and where its samples are.
type file struct {
	name string
	// place is its path as errors give it, and dir the folder in which its controls start.
	place, dir string
	text       []byte
	read       func(sample string) ([]capture.Saved, error)
	// builtIn says that the flow was written with the user's values in it.
	builtIn bool
}

// Load reads the flows that the configuration lists, or else those that are tried by default.
func (l Loader) Load() (flows []*Flow, err error) {
	for _, use := range l.uses() {
		files, err := l.open(use)
		if err != nil {
			return nil, use.Origin.Errorf("%w", err)
		}
		if len(flows)+len(files) > maxFlows {
			return nil, use.Origin.Errorf("a run takes at most %d flows", maxFlows)
		}
		for _, file := range files {
			flow, err := l.load(file, use)
			if err != nil {
				return nil, err
			}
			flow.Named, flow.Inferred, flows = len(l.Config.Flows) > 0, len(l.Config.Flows) == 0, append(flows, flow)
		}
	}
	return flows, nil
}

func (l Loader) open(use config.FlowUse) ([]file, error) {
	paths := []string{use.Origin.Path(use.Use)}
	entries, err := os.ReadDir(paths[0])
	// An app may well have a folder named stripe/checkout, so only flow files in it hide the built-in flow.
	if builtin.Claims(use.Use) && !slices.ContainsFunc(entries, isFlowFile) {
		return l.openBuiltIn(use)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no flow file or folder at %s; `hookgauge flows` lists the built-in flows", paths[0])
	}
	if folder := paths[0]; err == nil {
		paths = nil
		for _, entry := range entries {
			if isFlowFile(entry) {
				paths = append(paths, filepath.Join(folder, entry.Name()))
			}
		}
		if len(paths) == 0 {
			return nil, fmt.Errorf("%s holds no .yaml file", folder)
		}
	}
	files := make([]file, len(paths))
	for i, place := range paths {
		at := config.Origin{Dir: filepath.Dir(place)}
		files[i] = file{name: filepath.Base(place), place: place, dir: at.Dir}
		files[i].read = func(sample string) ([]capture.Saved, error) { return capture.Read(at.Path(filepath.FromSlash(sample))) }
		if files[i].text, err = config.ReadText(place, config.MaxSize); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func isFlowFile(entry fs.DirEntry) bool {
	name := entry.Name()
	return !entry.IsDir() && name[0] != '.' && name != config.DefaultName && slices.Contains([]string{".yaml", ".yml"}, strings.ToLower(path.Ext(name)))
}

func (l Loader) load(from file, use config.FlowUse) (*Flow, error) {
	written, err := config.ParseFlow(from.place, from.dir, from.text)
	if err != nil {
		return nil, err
	}
	steps, origins, err := l.readSteps(from, written)
	if err != nil {
		return nil, err
	}
	fresh := provider.Freshness{Named: merged(written.IDs, use.IDs), References: true, Mail: true, Tag: l.Tag}
	for name := range fresh.Named {
		if !regexp.MustCompile(`^\w+$`).MatchString(name) {
			return nil, written.Origin.Errorf("the id %q must be named in letters, digits and underscores, as a variable is", name)
		}
	}
	if from.builtIn {
		written.Values, use.Values = merged(written.Values, use.Values), nil
		delete(written.Values, "user") // it gives the form of an id, which does not stay
	}
	if fresh.Kept, err = l.adjust(steps, written.Values, use); err != nil {
		return nil, use.Origin.Errorf("%w", err)
	}
	flow, err := New(l.Provider, from.name, steps, fresh)
	if bad, ok := errors.AsType[*provider.SampleError](err); ok {
		return nil, origins[bad.Index].Errorf("%s: %w", steps[bad.Index].Place, err)
	} else if err != nil {
		return nil, err
	}
	for i := range steps {
		if err := RefuseLive(l.Provider, l.Config, flow.Template(i), steps[i].Place); err != nil {
			return nil, origins[i].Errorf("%w", err)
		}
	}
	flow.Text = from.text
	flow.Title, flow.Expect, flow.Origin = written.Title, merged(written.Expect, use.Expect), use.Origin
	flow.Values = merged(written.Values, use.Values)
	return flow, nil
}

func merged[V any](first, second map[string]V) map[string]V {
	both := map[string]V{}
	maps.Copy(both, first)
	maps.Copy(both, second)
	return both
}

// readSteps gives a step for each event. Where one file holds several, `beside` goes with the first and `expect` with the last.
func (l Loader) readSteps(from file, written *config.Flow) (steps []Step, origins []config.Origin, err error) {
	for _, listed := range written.Steps {
		headers := config.HeaderList(listed.Headers)
		var events []capture.Event
		saved, err := from.read(listed.Event)
		if err == nil {
			events, err = capture.Events(l.Provider, saved, headers.Get(l.Provider.Event.Type.Header))
		}
		if err != nil {
			return nil, nil, listed.Origin.Errorf("%w", err)
		}
		for _, event := range events {
			steps, origins = append(steps, Step{Place: event.Place, Headers: slices.Concat(event.Headers, headers), Sample: event.Body}), append(origins, listed.Origin)
		}
		if len(steps) > maxSteps {
			return nil, nil, listed.Origin.Errorf("a flow has at most %d events", maxSteps)
		}
		steps[len(steps)-len(events)].Beside, steps[len(steps)-1].Expect = listed.Beside, listed.Expect
	}
	return steps, origins, nil
}

// RefuseLive returns an error for a sample that could touch real data, unless the user allows that.
func RefuseLive(p *provider.Provider, cfg *config.Receiver, template *provider.Template, place string) error {
	if live, _ := template.New().Get(p.Event.Live); live == "true" && !cfg.AllowLiveMode {
		return fmt.Errorf("%s is a live-mode event, which could touch real data; use a test-mode one, or say --allow-live-mode", cmp.Or(place, "the sample"))
	}
	return nil
}

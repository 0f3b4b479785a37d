package flow

import (
	"regexp"
	"slices"

	"github.com/hookgauge/hookgauge/reference/provider"
)

// stageOfLife matches the types whose order is the same for every object. Others, such as completed and expired,
// may exclude each other.
var stageOfLife = regexp.MustCompile(`(?i)^(.*[./_:])(?:(created?|opened)|(updated?|edited)|(deleted?))$`)

// Lifecycles finds the lone samples that tell how one object was created, updated and deleted, and makes a flow of
// them for each such object.
func Lifecycles(lone []*Flow, fresh provider.Freshness) (flows []*Flow, err error) {
	type object struct{ kind, id string }
	var objects []object
	lives := map[object]*[3]*Flow{}
	for _, f := range lone {
		parts := stageOfLife.FindStringSubmatch(f.Steps[0].Type)
		if parts == nil || f.Template(0).SampledObject() == "" {
			continue
		}
		about := object{parts[1], f.Template(0).SampledObject()}
		if lives[about] == nil {
			objects, lives[about] = append(objects, about), new([3]*Flow)
		}
		if stage := slices.IndexFunc(parts[2:], func(word string) bool { return word != "" }); lives[about][stage] == nil {
			lives[about][stage] = f
		}
	}
	for _, about := range objects {
		var steps []Step
		for _, f := range lives[about] {
			if f != nil {
				steps = append(steps, f.Steps[0])
			}
		}
		if len(steps) < 2 {
			continue
		}
		life, err := New(lone[0].provider, "the samples of "+about.kind+"*", steps, fresh)
		if err != nil {
			return nil, err
		}
		flows = append(flows, life)
	}
	return flows, nil
}

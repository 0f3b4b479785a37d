package check

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/harness/scene"
	"github.com/hookgauge/hookgauge/reports"
)

// DefaultMaxWait is the longest that a run follows a retry schedule, unless told otherwise.
const DefaultMaxWait = time.Minute

// Options are the choices that every role shares. The zero value runs every check.
type Options struct {
	scene.Settings
	// Only and Skip are globs over check ids.
	Only, Skip []string
	// Strict makes an unmet SHOULD fail the run.
	Strict        bool
	RequireTier   reports.Tier
	KnownFailures reports.KnownFailures
	// Command is the command line that repeats the run, without --only, --skip and --seed.
	Command string
	// Progress is told what the run is doing, from any goroutine.
	Progress func(text string)
}

func (o Options) withDefaults() Options {
	o.Seed = cmp.Or(o.Seed, 1+rand.Uint64N(999_999))
	o.MaxWait = cmp.Or(o.MaxWait, DefaultMaxWait)
	if o.Masker == nil {
		o.Masker = &mask.Masker{}
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return o
}

func (o Options) validate(role reports.Role, catalogue []Entry) error {
	if o.RequireTier != "" && !slices.Contains(reports.Tiers(), o.RequireTier) {
		return fmt.Errorf("--require-tier %q is no tier; choose from %v", o.RequireTier, reports.Tiers())
	}
	if o.MaxWait < 0 {
		return fmt.Errorf("--max-wait is %s; want a positive duration", o.MaxWait)
	}
	for _, glob := range slices.Concat(o.Only, o.Skip) {
		if !slices.ContainsFunc(catalogue, func(entry Entry) bool { return reports.Match(glob, entry.ID) }) {
			return fmt.Errorf("%q matches no %s check; `hookgauge checks` lists them", glob, role)
		}
	}
	return nil
}

func (o Options) selects(id string) bool {
	return (len(o.Only) == 0 || matchesAny(o.Only, id)) && !matchesAny(o.Skip, id)
}

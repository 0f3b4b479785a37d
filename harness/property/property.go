// Package property runs rapid's generators and shrinker against a live target, outside `go test`.
package property

import (
	"context"
	"fmt"
	"slices"
	"time"

	"pgregory.net/rapid"
)

// Search looks for a value that makes a target fail, and shrinks it.
type Search[T any] struct {
	Generator *rapid.Generator[T]
	// Seed makes the values repeatable. Zero means random.
	Seed  uint64
	Cases int
	// ShrinkFor bounds the time spent making a failing value smaller.
	ShrinkFor time.Duration
	// Parallel, if set, tries the first cases side by side; scene.Scene.Parallel fits.
	Parallel func(n int, act func(i int))
	// Smaller, if set, lists a value's simpler neighbours. Once rapid is done they are tried side by side,
	// which suits cases that are too slow to shrink one at a time. It needs Parallel.
	Smaller func(T) []T
}

// Smallest returns the smallest value found for which fails is true, with the evidence that fails gave for it.
// Each distinct value is tried once, which keeps network traffic low and shrinking steady.
func Smallest[T, E any](ctx context.Context, search Search[T], fails func(T) (E, bool)) (value T, evidence E, found bool) {
	type trial struct {
		evidence E
		failed   bool
	}
	tried := map[string]trial{}
	key := func(value T) string { return fmt.Sprintf("%#v", value) }

	tryAll := func(values []T) {
		values = slices.DeleteFunc(slices.Clone(values), func(value T) bool {
			_, repeated := tried[key(value)]
			if !repeated {
				tried[key(value)] = trial{}
			}
			return repeated
		})
		trials := make([]trial, len(values))
		search.Parallel(len(values), func(i int) { trials[i].evidence, trials[i].failed = fails(values[i]) })
		for i, value := range values {
			tried[key(value)] = trials[i]
		}
	}
	if search.Parallel != nil {
		var values []T
		Check(search.Seed, search.Cases, func(t *rapid.T) { values = append(values, search.Generator.Draw(t, "value")) })
		tryAll(values)
	}

	var shrinkUntil time.Time
	var escaped any
	Check(search.Seed, search.Cases, func(t *rapid.T) {
		candidate := search.Generator.Draw(t, "value")
		result, known := tried[key(candidate)]
		if !known {
			if escaped != nil || ctx.Err() != nil || found && !time.Now().Before(shrinkUntil) {
				return
			}
			// rapid would take a panic, such as a scenario ending itself, for a failing value.
			defer func() { escaped = recover() }()
			result.evidence, result.failed = fails(candidate)
			tried[key(candidate)] = result
		}
		if result.failed {
			if !found {
				shrinkUntil = time.Now().Add(search.ShrinkFor)
			}
			// rapid ends by running the smallest failing value once more, so the last one kept is that one.
			value, evidence, found = candidate, result.evidence, true
			t.Fail()
		}
	})
	if escaped != nil {
		panic(escaped)
	}
	for found && search.Smaller != nil {
		neighbours := search.Smaller(value)
		tryAll(neighbours)
		i := slices.IndexFunc(neighbours, func(neighbour T) bool { return tried[key(neighbour)].failed })
		if i < 0 {
			break
		}
		value, evidence = neighbours[i], tried[key(neighbours[i])].evidence
	}
	return value, evidence, found
}

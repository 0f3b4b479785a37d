package property_test

import (
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/hookgauge/hookgauge/harness/property"
)

func integers(seed uint64) property.Search[int] {
	return property.Search[int]{Generator: rapid.IntRange(0, 1e6), Seed: seed, Cases: 50, ShrinkFor: time.Minute}
}

func TestShrinksToTheSmallestFailingValueAndTriesEachOnce(t *testing.T) {
	for _, parallel := range []func(int, func(int)){nil, func(n int, act func(int)) {
		for i := range n {
			act(i)
		}
	}} {
		g := NewWithT(t)
		search, tries := integers(7), map[int]int{}
		search.Parallel = parallel
		value, evidence, found := property.Smallest(t.Context(), search, func(n int) (int, bool) {
			tries[n]++
			return -n, n > 1000
		})
		g.Expect(found).To(BeTrue())
		g.Expect(value).To(Equal(1001))
		g.Expect(evidence).To(Equal(-1001))
		g.Expect(tries).To(HaveEach(1))
	}
}

func TestOverlappingSearchesKeepTheirOwnSeeds(t *testing.T) {
	drawn := make([][]int, 8)
	var all sync.WaitGroup
	for i := range drawn {
		all.Go(func() {
			property.Smallest(t.Context(), integers(uint64(1+i%2)), func(n int) (int, bool) {
				drawn[i] = append(drawn[i], n)
				return 0, false
			})
		})
	}
	all.Wait()
	g := NewWithT(t)
	g.Expect(drawn[0]).NotTo(Equal(drawn[1]))
	for i := range drawn {
		g.Expect(drawn[i]).To(Equal(drawn[i%2]))
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	NewWithT(t).Expect(func() {
		property.Smallest(t.Context(), integers(1), func(int) (int, bool) { panic("stop") })
	}).To(PanicWith("stop"))
}

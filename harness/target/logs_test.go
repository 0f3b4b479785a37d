package target

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
)

func TestARepeatedLineIsShownOnce(t *testing.T) {
	for log, want := range map[string]string{
		"ready\n" + strings.Repeat("refused {\n  why\n}\n", 70): "ready\nrefused {\n  why\n}\n… the 3 lines above came 70 times",
		"no secret\n400 in 1ms\nno secret\n400 in 2ms":          "400 in 1ms\nno secret\n… the line above came 2 times\n400 in 2ms",
		"first {\n}\nsecond {\n}":                               "first {\n}\nsecond {\n}",
		"":                                                      "",
	} {
		NewWithT(t).Expect(LastLines(log)).To(Equal(want))
	}
}

func TestASecondReplicaOfNextDevIsExplained(t *testing.T) {
	const output = "Unable to acquire lock at .next/dev/lock"
	first, second := &replica{}, &replica{}
	started := &Target{settings: &config.Start{}, replicas: []*replica{first, second}}
	NewWithT(t).Expect([]string{started.toolHint(first, output), started.toolHint(second, output)}).
		To(HaveExactElements("", ContainSubstring("next start")))
}

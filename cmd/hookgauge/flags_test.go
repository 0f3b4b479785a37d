package main

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
)

// Each run ends before it sends anything, at the first mistake that is left.
func TestEveryRoleTakesFlagsOverTheFile(t *testing.T) {
	t.Parallel()
	file := testkit.File(t, "hookgauge.yaml", `
receiver: {provider: "${NEVER_SET}"}
sender: {provider: "${NEVER_SET}", listen: "${NEVER_SET}"}
client: {listen: "${NEVER_SET}"}
`)
	for args, cause := range map[string]string{
		"receiver": "NEVER_SET is not set",
		"sender":   "NEVER_SET is not set",
		"client":   "NEVER_SET is not set",
		"receiver --provider stripe --only nothing":                    "matches no receiver check",
		"sender --provider stripe --listen 127.0.0.1:0 --only nothing": "matches no sender check",
		"client --listen 127.0.0.1:0 --only nothing":                   "matches no client check",
		"client --listen 127.0.0.1:0 --max-wait -1s":                   "want a positive duration",
		"sender --provider=":                                           "--provider is empty",
	} {
		ran := testkit.Run(t, append(strings.Fields(args), "--config", file)...)
		NewWithT(t).Expect(ran).To(And(HaveField("Exit", 2), HaveField("Output()", ContainSubstring(cause))), args)
	}
}

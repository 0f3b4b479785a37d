package process_test

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/process"
)

const heartbeat = `while :; do touch "$BEAT"; sleep 0.01; done`

func TestTetheredGroupDiesWithItsParent(t *testing.T) {
	if os.Getenv("BEAT") != "" {
		_, err := process.Start(process.Command{Script: heartbeat, Stdout: io.Discard, Stderr: io.Discard, Tethered: true})
		fmt.Println("tethered", err)
		time.Sleep(time.Minute)
		return
	}
	g := NewWithT(t)
	beat, said := filepath.Join(t.TempDir(), "beat"), &process.Tail{Limit: 100}
	parent := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	parent.Env, parent.Stdout = append(os.Environ(), "BEAT="+beat), said
	g.Expect(parent.Start()).To(Succeed())
	g.Eventually(said.String, "10s").Should(ContainSubstring("tethered <nil>"))
	g.Eventually(beat, "10s").Should(BeAnExistingFile())

	g.Expect(parent.Process.Kill()).To(Succeed())
	g.Expect(parent.Wait()).To(HaveOccurred())

	g.Eventually(func() error { return os.Remove(beat) }, "10s", "100ms").Should(MatchError(os.ErrNotExist))
}

func TestTailKeepsWholeLinesWithinItsLimit(t *testing.T) {
	g := NewWithT(t)
	tail := &process.Tail{Limit: 20}
	fmt.Fprint(tail, "short\n")
	g.Expect(tail.String()).To(Equal("short\n"))
	g.Expect(tail.Overflowed()).To(BeFalse())

	fmt.Fprint(tail, strings.Repeat("x", 1000)+"secret\nlast\n")
	g.Expect(tail.String()).To(Equal("last\n"))
	g.Expect(tail.Overflowed()).To(BeTrue())
}

package target

import (
	"runtime"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAPortThatNobodyHasBoundYetIsNotHandedOutAgain(t *testing.T) {
	g := NewWithT(t)
	port, err := FreePort()
	g.Expect(err).NotTo(HaveOccurred())
	runtime.GC()
	g.Expect(claim(port)).To(MatchError(syscall.EADDRINUSE))
}

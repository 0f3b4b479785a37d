package reports

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestABuildNamesItsReleaseOrItsCommit(t *testing.T) {
	defer func(stamped, archived string) { version, archivedCommit = stamped, archived }(version, archivedCommit)
	for want, build := range map[string][2]string{"1.2.3": {"v1.2.3", "0123abc"}, "0123abc": {"", "0123abc\n"}, "dev": {"", "$Format:%H$"}} {
		version, archivedCommit = build[0], build[1]
		NewWithT(t).Expect(Version()).To(Equal(want))
	}
}

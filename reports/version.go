package reports

import (
	"runtime/debug"
	"strings"
)

// version is set by the release build.
var version string

// Version is the release of hookgauge that is running, or "dev" when the build does not say.
func Version() string {
	const module = "github.com/hookgauge/hookgauge"
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok {
		// hookgauge is a dependency when its suites run inside someone's own tests.
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && strings.HasPrefix(m.Version, "v") {
				return m.Version[1:]
			}
		}
	}
	return "dev"
}

// Package noscan keeps testcontainers from reading every process of the machine
// while it initialises, which would slow each start of hookgauge, even --help.
//
// The scan only names a session; when it fails, a random name is used, which
// suits a run better anyway. Go initialises this package before testcontainers
// because its import path sorts first.
package noscan

import "os"

// procRoot tells gopsutil, which does the scan, where /proc is.
const procRoot = "HOST_PROC"

var previous, wasSet = os.LookupEnv(procRoot)

func init() { _ = os.Setenv(procRoot, os.DevNull) }

// Restore puts the environment back, once testcontainers is initialised.
func Restore() {
	if _ = os.Unsetenv(procRoot); wasSet {
		_ = os.Setenv(procRoot, previous)
	}
}

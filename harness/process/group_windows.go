package process

import (
	"os/exec"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func signalGroup(id int, kill bool) error {
	args := []string{"/T", "/PID", strconv.Itoa(id)}
	if kill {
		args = append(args, "/F")
	}
	return exec.Command("taskkill", args...).Run()
}

// groupAlive is false because Windows forgets a process tree when its root exits.
func groupAlive(int) bool { return false }

func tether(int) (untie func(), err error) { return func() {}, nil }

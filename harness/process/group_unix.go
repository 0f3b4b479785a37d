//go:build unix

package process

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func signalGroup(id int, kill bool) error {
	signal := syscall.SIGTERM
	if kill {
		signal = syscall.SIGKILL
	}
	if err := syscall.Kill(-id, signal); err != nil && groupAlive(id) {
		return err
	}
	return nil
}

func groupAlive(id int) bool {
	if errors.Is(syscall.Kill(-id, 0), syscall.ESRCH) {
		return false
	}
	return runtime.GOOS != "linux" || hasRunningMember(id)
}

// hasRunningMember looks past zombies, which stay in their group for ever in a
// container whose first process reaps nothing.
func hasRunningMember(id int) bool {
	const state, group, threads = 0, 2, 17         // fields of proc_pid_stat(5), after the name
	files, _ := filepath.Glob("/proc/[0-9]*/stat") // the pattern is well formed
	for _, file := range files {
		stat, err := os.ReadFile(file)
		if err != nil {
			continue
		}
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) <= threads || string(fields[group]) != strconv.Itoa(id) {
			continue
		}
		if string(fields[state]) != "Z" || string(fields[threads]) != "1" {
			return true
		}
	}
	return false
}

// tether starts a watcher that kills the group when its input closes, as it
// does when this process dies in any way.
func tether(id int) (untie func(), err error) {
	watcher := exec.Command("sh", "-c", `read -r _; kill -s KILL -- "-$0"`, strconv.Itoa(id))
	watcher.SysProcAttr = ownGroup()
	if _, err := watcher.StdinPipe(); err != nil {
		return func() {}, err
	}
	if err := watcher.Start(); err != nil {
		return func() {}, err
	}
	return func() {
		_ = watcher.Process.Kill() // it may be gone already
		_ = watcher.Wait()
	}, nil
}

package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/valyala/fasthttp"
)

// usage is what a process cost.
type usage struct {
	cpu       time.Duration // its children's included
	peakBytes int64
}

// process is a program under measurement.
type process struct {
	*exec.Cmd
	stderr bytes.Buffer
	peak   chan int64
}

func (b *bench) command(program string, args ...string) *process {
	p := &process{Cmd: exec.CommandContext(b.ctx, program, args...), peak: make(chan int64, 1)}
	p.Stderr = &p.stderr
	return p
}

// as is this program in one of its roles.
func (b *bench) as(role string, args ...string) *process {
	return b.command(must(os.Executable()), append([]string{"as", role}, args...)...)
}

func (p *process) start() *process {
	check(p.Start())
	// The peak in rusage would start at this program's own, inherited through fork.
	go func() {
		var peak int64
		for {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid))
			_, line, alive := strings.Cut(string(status), "VmHWM:")
			if !alive {
				p.peak <- peak << 10
				return
			}
			_, _ = fmt.Sscan(line, &peak)
			time.Sleep(100 * time.Millisecond)
		}
	}()
	return p
}

// serving starts the process and waits until it answers at the address.
func (p *process) serving(address string) *process {
	p.start()
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if _, _, err := fasthttp.Get(nil, "http://"+address+"/healthz"); err == nil {
			return p
		}
	}
	p.kill()
	panic(failure{fmt.Errorf("%s never answered: %s", p, &p.stderr)})
}

// output runs the process to its end.
func (p *process) output() (string, usage) {
	var stdout strings.Builder
	p.Stdout = &stdout
	if err := p.start().Wait(); err != nil {
		check(fmt.Errorf("%s: %w\n%s%s", p, err, &stdout, &p.stderr))
	}
	return stdout.String(), p.used()
}

// kill ends the process, if it still runs.
func (p *process) kill() {
	if p.ProcessState == nil {
		_ = p.Process.Signal(syscall.SIGKILL)
		_ = p.Wait()
	}
}

// used may be called once, after the process has ended.
func (p *process) used() usage {
	return usage{p.ProcessState.UserTime() + p.ProcessState.SystemTime(), <-p.peak}
}

func listen() net.Listener {
	return must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
}

func freeAddress() string {
	listener := listen()
	defer listener.Close()
	return listener.Addr().String()
}

func (b *bench) newFile() string { return filepath.Join(b.dir, rand.Text()) }

// newPostgres makes an empty database, and returns its URL and a function that drops it.
func (b *bench) newPostgres() (location string, drop func()) {
	server := must(pgx.Connect(b.ctx, b.postgres))
	name := "bench_" + strings.ToLower(rand.Text())
	must(server.Exec(b.ctx, "CREATE DATABASE "+name))
	database := must(url.Parse(b.postgres))
	database.Path = "/" + name
	return database.String(), func() {
		ctx := context.WithoutCancel(b.ctx)
		_, err := server.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)")
		check(errors.Join(err, server.Close(ctx)))
	}
}

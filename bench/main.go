// Command bench measures hookgauge beside its peers and prints a Markdown table.
// It is a module of its own, which keeps the peers out of the product. It needs Linux.
//
//	go run .                 every row but the soak
//	go run . receiver load   only these
//	go run . soak
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// bench is one run's settings.
type bench struct {
	ctx      context.Context
	binary   string // hookgauge
	dir      string
	postgres string
	rounds   int
	duration time.Duration
	stored   int
	soakFor  time.Duration
}

// group is a selectable set of rows.
type group struct {
	name string
	run  func(*bench)
}

var groups = []group{
	{"receiver", (*bench).receiver},
	{"million", (*bench).million},
	{"resume", (*bench).resume},
	{"sender", (*bench).sender},
	{"isolation", (*bench).isolation},
	{"load", (*bench).load},
	{"startup", (*bench).startup},
}

// roles are the peers and helpers that this program also plays, each in a process of its own.
var roles = map[string]func(args []string){
	"bare":    serveBare,
	"vegeta":  attackWithVegeta,
	"deliver": deliver,
}

func main() {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			fmt.Fprintln(os.Stderr, "bench:", cause.error)
			os.Exit(1)
		default:
			panic(cause)
		}
	}()
	if len(os.Args) > 2 && os.Args[1] == "as" {
		roles[os.Args[2]](os.Args[3:])
		return
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	b := &bench{ctx: ctx}
	flag.IntVar(&b.rounds, "rounds", 3, "rounds of each comparison")
	flag.DurationVar(&b.duration, "duration", 2*time.Second, "length of one measurement")
	flag.IntVar(&b.stored, "stored", 1_000_000, "events stored for the rows of \"million\"")
	flag.DurationVar(&b.soakFor, "soak", 10*time.Minute, "length of the soak")
	flag.StringVar(&b.postgres, "postgres", os.Getenv("HOOKGAUGE_TEST_POSTGRES"), "`URL` of a Postgres on which databases may be created")
	flag.Parse()
	b.run(flag.Args())
}

func (b *bench) run(names []string) {
	if b.rounds < 1 || b.duration <= 0 {
		check(errors.New("-rounds and -duration must be positive"))
	}
	known := []string{"soak"}
	for _, g := range groups {
		known = append(known, g.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			check(fmt.Errorf("no rows called %q; there are %v", name, known))
		}
	}
	b.dir = must(os.MkdirTemp("", "hookgauge-bench"))
	defer os.RemoveAll(b.dir)
	b.binary = filepath.Join(b.dir, "hookgauge")
	build := exec.CommandContext(b.ctx, "go", "build", "-C", "..", "-o", b.binary, "./cmd/hookgauge")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	check(build.Run())

	if slices.Contains(names, "soak") {
		if b.soak(); len(names) == 1 {
			return
		}
	}
	fmt.Println("| what | hookgauge | beside | ratio | goal | met |\n|---|---|---|---|---|---|")
	for _, g := range groups {
		if len(names) == 0 || slices.Contains(names, g.name) {
			g.run(b)
		}
	}
}

// failure ends the run, through the deferred calls that stop its processes.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

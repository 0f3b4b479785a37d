// Package workers runs a Cloudflare Worker with its project's own wrangler, inside a wrapper that reports the calls
// of its bindings as steps. It is the broker of the Worker's queues, and fires its crons. It judges nothing.
//
// Its API may change freely.
package workers

import (
	"context"
	"crypto/rand"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/process"
	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/harness/target"
)

//go:embed js/node js/wrapper
var scripts embed.FS

// environmentVariable is how wrangler is told which of a configuration's environments to use.
const environmentVariable = "CLOUDFLARE_ENV"

// Options are a run's part in opening a Worker.
type Options struct {
	Start *config.Start
	Steps *step.Recorder
	// Advanced is set if delays pass only by Advance. DeclaresGaps is set if the user has said when retries come.
	Advanced, DeclaresGaps bool
}

// Worker is a project that is ready to start, and the services that stand around it. Once it is connected, its
// methods are safe for concurrent use.
type Worker struct {
	options Options
	project project
	// dir holds the wrapper, the derived configuration and the state.
	dir string
	// prefix starts the paths of the wrapper's routes, at address, and of the server's, at host.
	prefix, host, address string
	server                *http.Server
	client                *http.Client
	broker                *broker
	stop                  context.CancelFunc
	loops                 sync.WaitGroup

	lastStep  atomic.Pointer[time.Time]
	sweep     atomic.Pointer[<-chan struct{}]
	workflows workflows

	mu         sync.Mutex
	tickets    map[int]*step.Ticket
	lastTicket int
	crowd      Crowd
	cancelled  map[string][]string
	alarms     map[string]int64
}

// Open reads the project, builds it if it has a build command, and applies D1's migrations.
// After an error there is nothing to close.
func Open(ctx context.Context, options Options) (*Worker, error) {
	w := &Worker{
		options: options, prefix: "/__hookgauge/" + rand.Text() + "/", stop: func() {},
		// wrangler's proxy may have closed a connection that seems idle.
		client:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		tickets: map[int]*step.Ticket{}, cancelled: map[string][]string{}, alarms: map[string]int64{},
	}
	if err := errors.Join(w.prepare(ctx), w.listen(ctx)); err != nil {
		return nil, errors.Join(options.Start.Origin.Errorf("%w", err), w.Close())
	}
	return w, nil
}

func (w *Worker) prepare(ctx context.Context) error {
	folder, file, err := locate(w.options.Start.Wrangler)
	if err != nil {
		return err
	}
	if _, err := exec.LookPath("node"); err != nil {
		return errors.New("wrangler needs Node.js, and there is no node on the path")
	}
	if w.dir, err = os.MkdirTemp("", "hookgauge-"); err != nil {
		return err
	}
	js, _ := fs.Sub(scripts, "js") // the name is valid
	if err := errors.Join(os.CopyFS(w.dir, js), os.Mkdir(w.DataDir(), 0o700)); err != nil {
		return err
	}
	env := append(w.wranglerEnv(), "HOOKGAUGE_RUN_FOLDER="+w.dir, "HOOKGAUGE_WRANGLER_FILE="+file)
	if chosen, given := w.options.Start.Env[environmentVariable]; given {
		env = append(env, environmentVariable+"="+string(chosen))
	}
	log := &process.Tail{Limit: target.LogLimit}
	group, err := process.Start(process.Command{
		Script: `exec node "$HOOKGAUGE_RUN_FOLDER/node/prepare.cjs"`, Dir: folder, Env: env, Stdout: log, Stderr: log, Tethered: true,
	})
	if err != nil {
		return err
	}
	select {
	case <-group.Exited():
	case <-ctx.Done():
	}
	if err := errors.Join(ctx.Err(), group.Kill()); err != nil {
		return err
	}
	if !group.State().Success() {
		return fmt.Errorf("the Worker cannot be run:\n%s", target.LastLines(log.String()))
	}
	text, err := os.ReadFile(filepath.Join(w.dir, "project.json"))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, &w.project)
}

// wranglerEnv keeps wrangler from calling Cloudflare, and from writing outside the run's folder.
func (w *Worker) wranglerEnv() []string {
	return []string{
		"WRANGLER_SEND_METRICS=false", "WRANGLER_SEND_ERROR_REPORTS=false", "CLOUDFLARE_CF_FETCH_ENABLED=false",
		"WRANGLER_HIDE_BANNER=true", "X_LOCAL_EXPLORER=false", "NO_COLOR=1", "FORCE_COLOR=0",
		"WRANGLER_WRITE_LOGS=false", "WRANGLER_LOG_PATH=" + filepath.Join(w.dir, "logs"),
		"WRANGLER_REGISTRY_PATH=" + filepath.Join(w.dir, "registry"), "WRANGLER_CACHE_DIR=" + filepath.Join(w.dir, "cache"),
		// A killed wrangler leaves its temporary files, and a restart is faster for the compiled code.
		"TMPDIR=" + w.dir, "NODE_COMPILE_CACHE=" + filepath.Join(w.dir, "compiled"),
	}
}

func (w *Worker) listen(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", target.Loopback(0))
	if err != nil {
		return err
	}
	w.broker = newBroker(w.project, w.consume, func() bool { return w.options.Advanced || w.inOutage() })
	w.host = "http://" + listener.Addr().String() + strings.TrimSuffix(w.prefix, "/")
	w.server = &http.Server{Handler: w.routes(), ReadHeaderTimeout: time.Minute}
	w.loops.Go(func() { _ = w.server.Serve(listener) }) // it ends with Close
	return nil
}

// DataDir holds the Worker's state.
func (w *Worker) DataDir() string { return filepath.Join(w.dir, "data") }

// Variables lists the project's own, from vars and .dev.vars, as NAME=value.
func (w *Worker) Variables() []string { return w.project.Variables }

// Databases gives the file of each D1 binding.
func (w *Worker) Databases() map[string]string {
	files := map[string]string{}
	for _, each := range w.project.Databases {
		files[each.Binding] = each.file(w.DataDir())
	}
	return files
}

// Advance makes time pass for the messages that wait.
func (w *Worker) Advance(by time.Duration) {
	defer w.broker.change()()
	for _, m := range w.broker.waiting {
		m.due, m.early = m.due.Add(-by), m.early.Add(-by)
	}
}

// Connect begins to deliver messages and fire crons, once the Worker answers on the port.
func (w *Worker) Connect(ctx context.Context, port int) error {
	w.address = "http://" + target.Loopback(port)
	if _, err := call[struct{}](ctx, w, "open", struct{}{}); err != nil {
		return w.options.Start.Origin.Errorf("the wrapper around the Worker does not answer: %w", err)
	}
	ctx, w.stop = context.WithCancel(ctx)
	w.lastStep.Store(new(time.Now()))
	w.loops.Go(func() { w.broker.run(ctx) })
	if len(w.project.Triggers.Crons) > 0 {
		w.loops.Go(func() { w.runCrons(ctx) })
	}
	return nil
}

// Close stops the services and deletes the state. It may be called on a nil Worker.
func (w *Worker) Close() (err error) {
	if w == nil {
		return nil
	}
	if w.stop(); w.server != nil {
		err = w.server.Close()
	}
	w.loops.Wait()
	return errors.Join(err, os.RemoveAll(w.dir))
}

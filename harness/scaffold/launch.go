package scaffold

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/tidwall/gjson"

	"github.com/hookgauge/hookgauge/harness/workers"
)

// launch is how an app is started: by wrangler, by a Procfile, or by commands.
type launch struct {
	Wrangler            bool
	Procfile            string
	Web, Worker, Caveat string
}

func (l launch) found() bool { return l.Wrangler || l.Procfile != "" || l.Web != "" }

func (f *folder) launch() launch {
	if workers.IsProject(f.dir) {
		return launch{Wrangler: true}
	}
	if regexp.MustCompile(`(?m)^web:`).MatchString(f.text("Procfile")) {
		return launch{Procfile: "Procfile"}
	}
	// A package.json beside another language's app mostly builds its assets.
	for _, guess := range []func() launch{f.django, f.rails, f.laravel, f.node, f.golang, f.python, f.rack} {
		if found := guess(); found.found() {
			return found
		}
	}
	return launch{}
}

func (f *folder) first(names ...string) string {
	for _, name := range names {
		if f.hasFile(name) {
			return name
		}
	}
	return ""
}

func (f *folder) node() (l launch) {
	manifest := gjson.Parse(f.text("package.json"))
	script := func(name string) string { return manifest.Get("scripts." + name).Str }
	// These serve a build, which may be missing.
	needsBuild := regexp.MustCompile(`next start|nuxt start|remix-serve|react-router-serve|\b(dist|build|\.output)/`).MatchString(script("start"))
	built := f.first(".next/BUILD_ID", "dist/index.js", "dist/main.js", "dist/server.js", "build/index.js") != ""
	switch entry := f.first("server.js", "server.mjs", "app.js", "app.mjs", "index.js", "index.mjs"); {
	case script("start") != "" && (!needsBuild || built || script("dev") == ""):
		if l.Web = "npm start"; needsBuild {
			l.Caveat = "`npm start` serves the last build, so build the app again after a change."
		}
	case regexp.MustCompile(`\b(vite|astro)\b`).MatchString(script("dev")):
		l.Web = "npm run dev -- --host 127.0.0.1 --port $HOOKGAUGE_PORT"
	case script("dev") != "":
		l.Web = "npm run dev"
	case entry != "":
		l.Web = "node " + entry
	}
	if name := workerScript(manifest.Get("scripts").Map()); name != "" {
		l.Worker = "npm run " + shellescape.Quote(name)
	} else if entry := f.first("worker.js", "worker.mjs", "src/worker.js", "src/worker.mjs"); entry != "" {
		l.Worker = "node " + entry
	}
	return l
}

// workerScript finds the npm script that runs the jobs, by its name or else by its command.
func workerScript(scripts map[string]gjson.Result) string {
	named := regexp.MustCompile(`^((start|dev|run)[:_-])?(work|workers?|jobs?|queues?|consumers?)([:_-](start|dev|run|work))?$`)
	runs := regexp.MustCompile(`^(graphile-worker( |$)|(node|tsx|ts-node|bun) .*\b(worker|consumer)s?(/index)?\.[cm]?[jt]s$)`)
	names := slices.SortedFunc(maps.Keys(scripts), func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	for _, fits := range []func(string) bool{
		named.MatchString,
		func(name string) bool { return name != "start" && name != "dev" && runs.MatchString(scripts[name].Str) },
	} {
		if i := slices.IndexFunc(names, fits); i >= 0 {
			return names[i]
		}
	}
	return ""
}

func (f *folder) interpreter() string {
	if own := f.first(".venv/bin/python", "venv/bin/python"); own != "" {
		return own
	}
	return "python3"
}

func module(file string) string {
	return shellescape.Quote(strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__"), "/", "."))
}

func (f *folder) django() (l launch) {
	if !f.hasFile("manage.py") {
		return l
	}
	l.Web, l.Worker = f.interpreter()+" manage.py runserver --noreload 127.0.0.1:$HOOKGAUGE_PORT", f.pythonWorker()
	for _, queue := range [][2]string{{"django_rq", "rqworker"}, {"django_q", "qcluster"}, {"huey.contrib", "run_huey"}, {"django_tasks", "db_worker"}, {"django_dramatiq", "rundramatiq"}} {
		if len(f.holding(regexp.MustCompile(`["']`+queue[0]+`\b`))) > 0 {
			l.Worker = f.interpreter() + " manage.py " + queue[1]
		}
	}
	for name := range f.sources {
		if strings.HasSuffix(name, "/management/commands/worker.py") {
			l.Worker = f.interpreter() + " manage.py worker"
		}
	}
	return l
}

func (f *folder) pythonWorker() string {
	if apps := f.holding(regexp.MustCompile(`= *Celery\(`)); len(apps) > 0 {
		return f.interpreter() + " -m celery -A " + module(apps[0]) + " worker"
	}
	if f.hasFile("worker.py") {
		return f.interpreter() + " worker.py"
	}
	return ""
}

func (f *folder) python() launch {
	app := regexp.MustCompile(`(?m)^\s*(\w+) *= *(?:\w+\.)?(Flask|FastAPI)\(`)
	if files := f.holding(app); len(files) > 0 {
		file := files[0]
		match := app.FindStringSubmatch(f.sources[file])
		server := " -m flask --app " + module(file) + " run"
		if match[2] == "FastAPI" {
			server = " -m uvicorn " + module(file) + ":" + match[1]
		}
		return launch{Web: f.interpreter() + server + " --port $HOOKGAUGE_PORT", Worker: f.pythonWorker()}
	}
	if entry := f.first("app.py", "server.py", "main.py"); entry != "" {
		return launch{Web: f.interpreter() + " " + entry, Worker: f.pythonWorker()}
	}
	return launch{}
}

func (f *folder) rails() (l launch) {
	if !f.hasFile("bin/rails") {
		return l
	}
	l.Web = "bin/rails server --port $HOOKGAUGE_PORT --pid $HOOKGAUGE_DATA_DIR/rails.pid"
	if strings.Contains(f.text("Gemfile"), "sidekiq") {
		l.Worker = "bundle exec sidekiq"
	}
	return l
}

func (f *folder) rack() (l launch) {
	if f.hasFile("config.ru") {
		l.Web = "bundle exec rackup --port $HOOKGAUGE_PORT"
	}
	return l
}

func (f *folder) laravel() (l launch) {
	if !f.hasFile("artisan") {
		return l
	}
	l.Web = "php artisan serve --no-reload --port $HOOKGAUGE_PORT"
	if queue := f.values["QUEUE_CONNECTION"]; queue != "" && queue != "sync" {
		l.Worker = "php artisan queue:work"
	}
	return l
}

func (f *folder) golang() (l launch) {
	for _, file := range f.holding(regexp.MustCompile(`(?m)^func main\(`)) {
		command := "go run " + shellescape.Quote(strings.TrimSuffix("./"+path.Dir(file), "/."))
		if strings.Contains(file, "worker") {
			l.Worker = command
		} else if l.Web == "" || strings.Contains(f.sources[file], "ListenAndServe") {
			l.Web = command
		}
	}
	return l
}

package scaffold

import (
	"errors"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/harness/mask"
	"github.com/hookgauge/hookgauge/harness/outcome"
)

func surveyed(t *testing.T, files map[string]string) *app {
	t.Helper()
	g, dir, tree := NewWithT(t), t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		tree[name] = &fstest.MapFile{Data: []byte(text)}
	}
	g.Expect(os.CopyFS(dir, tree)).To(Succeed())
	f, err := readFolder(dir)
	g.Expect(err).NotTo(HaveOccurred())
	a := newApp(f, draft{}, config.Receiver{}, Options{Masker: &mask.Masker{}, Say: func(string) {}})
	a.survey()
	return a
}

func TestAnAppIsReadFromItsFolder(t *testing.T) {
	for _, name := range []string{"DATABASE_URL", "REDIS_URL", "DB_HOST", "DB_PORT"} {
		t.Setenv(name, "")
	}
	for name, c := range map[string]struct {
		files map[string]string
		path  string
		lines []string
	}{
		"Next.js": {map[string]string{
			"package.json":                       `{"scripts":{"dev":"next dev","start":"next start"},"dependencies":{"stripe":"^16.2.0"}}`,
			"src/app/(billing)/api/pay/route.ts": "stripe.webhooks.constructEvent(body, sig, process.env.STRIPE_WEBHOOK_SECRET!)",
			".env.local":                         "DATABASE_URL=postgres://app:hunter2@localhost/app\nPAYMENTS=sk_" + "live_hunter2\nRESEND_API_KEY=hunter2\n",
		}, "/api/pay", []string{
			`env_file: [".env.local"]`, `provider: "stripe"`, `api_version: "2024-06-20"`, `command: "npm run dev"`, `DATABASE_URL: "${DATABASE_URL}"`,
			`PAYMENTS: "sk_test_hookgauge"`, `STRIPE_WEBHOOK_SECRET: "${HOOKGAUGE_SECRET}"`, `["api.stripe.com", "api.resend.com"]`,
		}},
		"Flask and Celery": {map[string]string{
			"app.py":   "app = Flask(__name__)\n@app.post('/in')\ndef take(): request.headers['X-Shopify-Hmac-Sha256'], os.environ['SHOPIFY_API_SECRET']",
			"tasks.py": "queue = Celery()",
			".env":     "DB_HOST=localhost\nDB_PORT=3306\nDB_NAME=shop\nDB_USER=app\nDB_PASSWORD=hunter2\nBROKER=redis://localhost\nSMTP_HOST=mail.example.com\n",
		}, "/in", []string{
			`provider: "shopify"`, `worker: "python3 -m celery -A tasks worker"`, `"mysql://${DB_USER}:${DB_PASSWORD}@${DB_HOST}:${DB_PORT}/${DB_NAME}"`,
			`BROKER: "${BROKER}"`, `SMTP_PORT: "${HOOKGAUGE_WATCH_SMTP_URL_PORT}"`, `SHOPIFY_API_SECRET: "${HOOKGAUGE_SECRET}"`,
		}},
		"graphile-worker": {map[string]string{
			"package.json": `{"scripts":{"start":"node app.js","background":"graphile-worker"},"dependencies":{"@paddle/paddle-node-sdk":"3"}}`,
			"app.js":       "app.post('/paddle', () => paddle.webhooks.unmarshal(body, process.env.PADDLE_NOTIFICATION_SECRET))",
		}, "/paddle", []string{`worker: "npm run background"`, `PADDLE_NOTIFICATION_SECRET: "${HOOKGAUGE_SECRET}"`}},
		"a Flask package": {map[string]string{
			"board/__init__.py": "app = Flask(__name__)\n@app.post('/gh')\ndef take(): request.headers['X-Hub-Signature-256'], os.environ['GH_HOOK_TOKEN']",
		}, "/gh", []string{`--app board run`, `GH_HOOK_TOKEN: "${HOOKGAUGE_SECRET}"`}},
		"Go": {map[string]string{
			"cmd/web/main.go": "func main() {\nmux.HandleFunc(\"POST /github\", nil); github.ValidatePayload(r, os.Getenv(\"WEBHOOK_SECRET\")); sql.Open(\"sqlite\", \"data/bot.db\")",
		}, "/github", []string{`provider: "github"`, `command: "go run ./cmd/web"`, `"sqlite:data/bot.db"`}},
		"a Worker": {map[string]string{
			"wrangler.jsonc": "{}", "src/index.ts": "// Clerk\nif (url.pathname === '/hooks/users') verify(env.CLERK_WEBHOOK_SECRET)",
		}, "/hooks/users", []string{`provider: "clerk"`, "wrangler: .", `CLERK_WEBHOOK_SECRET: "${HOOKGAUGE_SECRET}"`}},
	} {
		g, a := NewWithT(t), surveyed(t, c.files)
		g.Expect(a.paths[0]).To(Equal(c.path), name)
		text, err := render("app.yaml.tmpl", a)
		g.Expect(string(text), err).NotTo(ContainSubstring("hunter2"), name)
		for _, line := range c.lines {
			g.Expect(string(text)).To(ContainSubstring(line), name)
		}
	}
}

func TestTheInsertOfAUserGrowsByWhatTheTableDemands(t *testing.T) {
	tables := []outcome.Table{
		{Name: "subscriptions", Columns: []string{"id", "stripe_customer_id"}},
		{Name: "User", Columns: []string{"id", "email", "bio", "stripeCustomerId", "updatedAt"}},
	}
	query, works := insertOwner(tables, false, func(query string) error {
		switch {
		case strings.Contains(query, "(id"):
			return errors.New("invalid input syntax for type uuid")
		case !strings.Contains(query, "updatedAt"):
			return errors.New(`null value in column "updatedAt" of relation "User" violates not-null constraint`)
		}
		return nil
	})
	g := NewWithT(t)
	g.Expect(works).To(BeTrue())
	g.Expect(query).To(Equal(`insert into "User" (email, "stripeCustomerId", "updatedAt") values (` + email + ", " + customer + ", current_timestamp)"))
}

func TestAKeyThatTheAppMakesIsMadeUp(t *testing.T) {
	query, _ := insertOwner([]outcome.Table{{Name: "teams", Columns: []string{"id", "paddle_id"}}}, false, func(query string) error {
		switch {
		case strings.Contains(query, user):
			return errors.New("invalid input syntax for type uuid")
		case !strings.Contains(query, "(id"):
			return errors.New(`null value in column "id" of relation "teams" violates not-null constraint`)
		}
		return nil
	})
	NewWithT(t).Expect(query).To(Equal("insert into teams (id, paddle_id) values (gen_random_uuid(), " + customer + ")"))
}

package tap_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/step"
	"github.com/hookgauge/hookgauge/harness/tap"
	_ "github.com/hookgauge/hookgauge/harness/tap/mysql"
	_ "github.com/hookgauge/hookgauge/harness/tap/postgres"
	_ "github.com/hookgauge/hookgauge/harness/tap/redis"
)

const patience = time.Minute

func open(t testing.TB, address string) *tap.Tap {
	t.Helper()
	opened, err := tap.Open(tap.Options{Name: "STORE", URL: address, Listen: "127.0.0.1:0", Host: "127.0.0.1", Steps: step.NewRecorder("tag")})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(opened.Close)
	return opened
}

func freshID() string { return "evt_" + rand.Text() }

func told(trace *step.Trace) (steps []string) {
	results := map[step.Result]string{step.Void: " (void)", step.Failed: " (failed)", step.Unanswered: " (unanswered)"}
	for _, record := range trace.Records() {
		steps = append(steps, record.Name+results[record.Result])
	}
	return steps
}

func fired(t testing.TB, trap *step.Trap) bool {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	return trap.Await(ctx)
}

// database is a server with the tables marks and credits, reached both ways.
type database struct {
	*tap.Tap
	direct, tapped *sql.DB
	// mark is a statement's first parameter.
	mark string
}

func (d database) count(g Gomega, table, id string) (n int) {
	g.Expect(d.direct.QueryRow(fmt.Sprintf("select count(*) from %s where id = %s", table, d.mark), id).Scan(&n)).To(Succeed())
	return n
}

func connect(t testing.TB, driver, dsn string) *sql.DB {
	db, err := sql.Open(driver, dsn)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func (d database) withTables(t testing.TB) database {
	for _, table := range []string{"marks", "credits"} {
		NewWithT(t).Expect(d.direct.Exec("create table " + table + " (id varchar(64) primary key, state int default 0)")).Error().NotTo(HaveOccurred())
	}
	return d
}

func postgres(options string) func(testing.TB) database {
	return func(t testing.TB) database {
		dsn := testkit.Postgres(t)
		opened := open(t, dsn+options)
		return database{opened, connect(t, "pgx", dsn), connect(t, "pgx", opened.Address()), "$1"}.withTables(t)
	}
}

func mariadb(options string) func(testing.TB) database {
	return func(t testing.TB) database {
		g := NewWithT(t)
		server, name := testkit.Env(t, "HOOKGAUGE_TEST_MYSQL"), "test_"+strings.ToLower(rand.Text())
		dsn := func(address, name string) string {
			parsed, err := url.Parse(address)
			g.Expect(err).NotTo(HaveOccurred())
			return fmt.Sprintf("%s@tcp(%s)/%s", parsed.User, parsed.Host, name)
		}
		admin := connect(t, "mysql", dsn(server, ""))
		g.Expect(admin.Exec("create database " + name)).Error().NotTo(HaveOccurred())
		t.Cleanup(func() { g.Expect(admin.Exec("drop database " + name)).Error().NotTo(HaveOccurred()) })
		opened := open(t, server)
		return database{opened, connect(t, "mysql", dsn(server, name)), connect(t, "mysql", dsn(opened.Address(), name)+options), "?"}.withTables(t)
	}
}

var databases = map[string]func(testing.TB) database{
	"Postgres, prepared": postgres(""),
	"Postgres, unnamed":  postgres("&default_query_exec_mode=exec"),
	"Postgres, simple":   postgres("&default_query_exec_mode=simple_protocol"),
	"MySQL, prepared":    mariadb(""),
	"MySQL, text":        mariadb("?interpolateParams=true&tls=preferred"),
}

func init() { _ = mysql.SetLogger(&mysql.NopLogger{}) }

package watch_test

import (
	"database/sql"
	"fmt"
	"net/smtp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/fixtures/testkit"
	"github.com/hookgauge/hookgauge/harness/database"
	_ "github.com/hookgauge/hookgauge/harness/database/mysql"
	_ "github.com/hookgauge/hookgauge/harness/database/postgres"
	"github.com/hookgauge/hookgauge/harness/outcome"
	"github.com/hookgauge/hookgauge/harness/watch"
)

var engines = map[string]func(testing.TB) string{
	"sqlite":     func(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "app.db") },
	"sqlite-wal": func(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "wal.db") },
	"postgres":   func(t testing.TB) string { return testkit.Postgres(t) + "&schema=public&connection_limit=5" },
	"mysql":      func(t testing.TB) string { return strings.Replace(testkit.MySQL(t), "mysql", "mysql2", 1) + "?pool=5" },
}

type app struct {
	testing.TB
	*sql.DB
	source database.Source
}

func open(t testing.TB, url string) app {
	g := NewWithT(t)
	source, err := database.Parse(url, "")
	g.Expect(err).NotTo(HaveOccurred())
	a := app{TB: t, source: source}
	if source.Engine == database.SQLite {
		a.DB, err = sql.Open("sqlite", source.Address+map[bool]string{true: "?_pragma=journal_mode(wal)"}[strings.HasSuffix(url, "wal.db")])
	} else {
		a.DB, err = database.Open(source.Engine, source.Address)
	}
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { _ = a.Close() })
	return a
}

func (a app) run(statements ...string) {
	a.Helper()
	for _, statement := range statements {
		if a.source.Engine == database.MySQL {
			statement = strings.ReplaceAll(statement, `"`, "`")
		}
		NewWithT(a).Expect(a.ExecContext(a.Context(), statement)).Error().NotTo(HaveOccurred(), statement)
	}
}

// fill adds rows that have nothing to do with any play.
func (a app) fill(table string, count int, row func(i int) string) {
	for done := 0; done < count; done += 5000 {
		var rows []string
		for i := done; i < min(count, done+5000); i++ {
			rows = append(rows, row(i))
		}
		a.run("INSERT INTO " + table + " VALUES " + strings.Join(rows, ","))
	}
}

func (a app) watched() *watch.Watcher {
	w := watch.New()
	a.Cleanup(w.Close)
	NewWithT(a).Expect(w.Add(a.Context(), "DB", func() database.Source { return a.source })).To(Succeed())
	return w
}

func seen(t testing.TB, subject *watch.Subject) (all []string) {
	rows, err := subject.Rows(t.Context())
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, row := range rows {
		all = append(all, row.Table+" "+row.Cells["v"]+row.Cells[""])
	}
	return all
}

func TestAPlaysRowsAreFoundByIDsAndLinks(t *testing.T) {
	for name, url := range engines {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g, a := NewWithT(t), open(t, url(t))
			a.run(`CREATE TABLE plans (id int PRIMARY KEY, v text)`,
				`CREATE TABLE "User" (id varchar(30) PRIMARY KEY, customer text, plan_id int, v text)`,
				`CREATE TABLE "CreditGrant" (id int PRIMARY KEY, "ownerId" varchar(30), v text, FOREIGN KEY ("ownerId") REFERENCES "User" (id))`,
				`CREATE TABLE shop_lineitem ("creditGrantId" int, v text)`,
				`INSERT INTO plans VALUES (1, 'old')`)
			a.fill(`"User"`, 1500, func(i int) string { return fmt.Sprintf("('old%d', 'cus_old', 1, 'old')", i) })
			w := a.watched()
			mine, other := w.Follow("cus_Mine1234"), w.Follow("987654321")
			a.run(`INSERT INTO "User" VALUES ('ck1', 'cus_Mine1234', 1, 'mine'), ('ck2', '987654321', 1, 'other'), ('ck3', '19876543210', 1, 'none')`,
				`INSERT INTO "CreditGrant" VALUES (7, 'ck1', 'new'), (8, 'ck2', 'other')`,
				`INSERT INTO shop_lineitem VALUES (7, 'twice'), (7, 'twice')`, `UPDATE plans SET v = 'shared'`)
			g.Expect(seen(t, mine)).To(Equal([]string{"CreditGrant new", "User mine", "shop_lineitem twice", "shop_lineitem twice"}))
			g.Expect(seen(t, other)).To(Equal([]string{"CreditGrant other", "User other"}))

			a.run(`UPDATE "CreditGrant" SET v = 'changed' WHERE id = 7`, `DELETE FROM shop_lineitem`,
				`CREATE TABLE late (v text)`, `INSERT INTO late VALUES ('for cus_Mine1234')`)
			g.Expect(seen(t, mine)).To(Equal([]string{"CreditGrant changed", "User mine", "late for cus_Mine1234"}))
		})
	}
}

func TestPostgresIsWatchedInEverySchemaAndPartition(t *testing.T) {
	a := open(t, testkit.Postgres(t))
	a.run(`CREATE SCHEMA boss`, `CREATE TABLE boss.job (name text, v bytea) PARTITION BY LIST (name)`, `CREATE TABLE boss.j1 PARTITION OF boss.job DEFAULT`)
	mine := a.watched().Follow("evt_Mine1234")
	late, err := a.BeginTx(t.Context(), nil)
	g := NewWithT(t)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(late.ExecContext(t.Context(), `INSERT INTO boss.job VALUES ('a', 'late evt_Mine1234')`)).Error().NotTo(HaveOccurred())
	a.run(`INSERT INTO boss.job VALUES ('b', 'evt_Mine1234')`)
	g.Expect(seen(t, mine)).To(Equal([]string{"boss.job evt_Mine1234"}))
	g.Expect(late.Commit()).To(Succeed())
	g.Expect(seen(t, mine)).To(ConsistOf("boss.job evt_Mine1234", "boss.job late evt_Mine1234"))
}

func TestAFolderOfSQLiteFilesMayAppearLater(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "state")
	w := watch.New()
	defer w.Close()
	g := NewWithT(t)
	g.Expect(w.Add(t.Context(), "DB", func() database.Source { return database.Source{Engine: database.SQLite, Address: folder} })).To(Succeed())
	mine := w.Follow("evt_Mine1234")
	g.Expect(seen(t, mine)).To(BeEmpty())
	g.Expect(os.MkdirAll(filepath.Join(folder, "tenants"), 0o700)).To(Succeed())
	for _, name := range []string{"a.sqlite", "tenants/wal.db"} {
		open(t, "sqlite:"+filepath.Join(folder, name)).run(`CREATE TABLE t (v text)`, `INSERT INTO t VALUES ('evt_Mine1234')`)
	}
	g.Expect(seen(t, mine)).To(HaveLen(2))
}

func TestReadingNeverLocksOutAWriterThatDoesNotWait(t *testing.T) {
	a := open(t, engines["sqlite"](t))
	a.run(`CREATE TABLE t (v text)`, `PRAGMA synchronous = off`)
	mine := a.watched().Follow("evt_Mine1234")
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 20 {
			_, _ = mine.Rows(t.Context())
		}
	}()
	const writes = 200
	for range writes {
		a.run(`INSERT INTO t VALUES ('evt_Mine1234')`)
	}
	<-done
	NewWithT(t).Expect(seen(t, mine)).To(HaveLen(writes))
}

func TestAMailCountsForThePlayThatItNames(t *testing.T) {
	g, w := NewWithT(t), watch.New()
	sink, err := w.ListenForMail(t.Context(), "SMTP_URL", "127.0.0.1:0", nil)
	g.Expect(err).NotTo(HaveOccurred())
	defer sink.Close()
	byAddress, byBody := w.Follow("buyer123@example.com"), w.Follow("cus_Mine1234")
	send := func(to, text string) {
		g.Expect(smtp.SendMail("127.0.0.1:"+sink.Port(), smtp.PlainAuth("", "app", "any", "127.0.0.1"), "shop@example.com", []string{to}, []byte(text))).To(Succeed())
	}
	send("buyer123@example.com", "Subject: =?utf-8?q?Gr=C3=BC=C3=9Fe?=\r\n\r\nHello\r\n")
	send("staff@example.com", "Subject: Sale\r\nContent-Transfer-Encoding: base64\r\n\r\nZm9yIGN1c19NaW5lMTIzNA==\r\n")
	g.Expect(seen(t, byAddress)).To(Equal([]string{outcome.Mail.String() + " Grüße"}))
	g.Expect(seen(t, byBody)).To(Equal([]string{"mail Sale"}))
}

// BenchmarkReading times one reading after one write, beside so many unrelated rows in each of four tables.
func BenchmarkReading(b *testing.B) {
	for name, url := range engines {
		for _, size := range []int{0, 100_000} {
			b.Run(fmt.Sprint(name, "/", size), func(b *testing.B) {
				a := open(b, url(b))
				for _, table := range []string{"a", "b", "c", "d"} {
					a.run("CREATE TABLE " + table + " (id varchar(30) PRIMARY KEY, v text)")
					a.fill(table, size, func(i int) string { return fmt.Sprintf("('old%d', 'an unrelated row')", i) })
				}
				mine := a.watched().Follow("evt_Mine1234")
				a.run("INSERT INTO a VALUES ('new', 'evt_Mine1234')")
				for i := 0; b.Loop(); i++ {
					a.run(fmt.Sprintf("UPDATE a SET v = 'evt_Mine1234 %d' WHERE id = 'new'", i))
					seen(b, mine)
				}
			})
		}
	}
}

func TestARowThatChangesHandsIsNonesAndAChanceNumberTakesNone(t *testing.T) {
	g, a := NewWithT(t), open(t, engines["sqlite"](t))
	a.run(`CREATE TABLE cursor (id int PRIMARY KEY, v text)`, `INSERT INTO cursor VALUES (1, '')`, `CREATE TABLE orders (v text)`)
	w := a.watched()
	var last []string
	for i := range 4 {
		subject := w.Follow(fmt.Sprint("evt_Number", i))
		a.run(fmt.Sprintf(`UPDATE cursor SET v = 'evt_Number%d'`, i))
		last = seen(t, subject)
	}
	g.Expect(last).To(BeEmpty())
	w.Follow("111222333")
	mine := w.Follow("444555666", "777888999")
	a.run(`INSERT INTO orders VALUES ('444555666 777888999 111222333')`)
	g.Expect(seen(t, mine)).To(HaveLen(1))
}

func TestPostgresRowsAreFoundInTheGapsOfOldPages(t *testing.T) {
	a := open(t, testkit.Postgres(t))
	for _, table := range []string{"full_pages", "with_gaps"} {
		a.run("CREATE TABLE " + table + " (n int, v text)")
		a.fill(table, 5000, func(i int) string { return fmt.Sprintf("(%d, 'an unrelated row')", i) })
	}
	a.run(`DELETE FROM with_gaps WHERE n < 2500`, `VACUUM with_gaps`)
	mine := a.watched().Follow("evt_Mine1234")
	for i := 1; i <= 15; i++ {
		a.run(`INSERT INTO full_pages VALUES (0, 'evt_Mine1234')`, `INSERT INTO with_gaps VALUES (0, 'evt_Mine1234')`)
		NewWithT(t).Expect(seen(t, mine)).To(HaveLen(2 * i))
	}
}

func TestFilesThatUseTheSameKeysKeepTheirRowsApart(t *testing.T) {
	folder, g := t.TempDir(), NewWithT(t)
	w := app{TB: t, source: database.Source{Engine: database.SQLite, Address: folder}}.watched()
	var subjects []*watch.Subject
	for i := range 5 {
		id := fmt.Sprint("cus_Tenant", i)
		subjects = append(subjects, w.Follow(id))
		open(t, "sqlite:"+filepath.Join(folder, id)).run(`CREATE TABLE t (id int PRIMARY KEY, v text)`, `INSERT INTO t VALUES (1, '`+id+`')`)
		for n, subject := range subjects {
			g.Expect(seen(t, subject)).To(Equal([]string{fmt.Sprint("t cus_Tenant", n)}))
		}
	}
}

func TestMySQLRowsAreFoundWhereverTheirKeysFall(t *testing.T) {
	g, a := NewWithT(t), open(t, testkit.MySQL(t))
	a.run(`CREATE TABLE t (id varchar(30) PRIMARY KEY, v text)`)
	a.fill("t", 1500, func(i int) string { return fmt.Sprintf("('%c%d', 'old')", "amz"[i%3], i) })
	mine := a.watched().Follow("cus_Mine1234")
	add := func(key string) { a.run(`INSERT INTO t VALUES ('` + key + `', 'cus_Mine1234')`) }
	for i := range 15 {
		add(fmt.Sprint("g", i))
		g.Expect(seen(t, mine)).To(HaveLen(i + 1))
	}
	add("p1")
	g.Eventually(func() []string { return seen(t, mine) }, "1m").Should(HaveLen(16))
	add("zz")
	g.Expect(seen(t, mine)).To(HaveLen(17))
}

func TestPostgresFindsAnOldRowThatChangesAfterManyNewOnes(t *testing.T) {
	g, a := NewWithT(t), open(t, testkit.Postgres(t))
	a.run(`CREATE TABLE t ("the key" text PRIMARY KEY, v text)`)
	a.fill("t", 3000, func(i int) string { return fmt.Sprintf(`('it''s %%s \%04d', 'old')`, i) })
	a.run(`DELETE FROM t WHERE "the key" LIKE '%5'`, `VACUUM t`)
	mine := a.watched().Follow("cus_Mine1234")
	for i := range 15 {
		a.run(fmt.Sprintf(`INSERT INTO t VALUES ('z%d', 'cus_Mine1234')`, i))
		g.Expect(seen(t, mine)).To(HaveLen(i + 1))
	}
	a.run(`UPDATE t SET v = 'cus_Mine1234' WHERE "the key" LIKE '%0001'`)
	g.Eventually(func() []string { return seen(t, mine) }, "1m").Should(HaveLen(16))
}

package database_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/hookgauge/hookgauge/harness/database"
)

func TestAURLIsReadAsEachFrameworkSpellsIt(t *testing.T) {
	for written, want := range map[string]database.Source{
		"postgresql://app@db/shop?schema=public": {Engine: database.Postgres, Address: "postgres://app@db/shop?schema=public"},
		"postgis://db/shop":                      {Engine: database.Postgres, Address: "postgres://db/shop"},
		"pgsql://db/shop":                        {Engine: database.Postgres, Address: "postgres://db/shop"},
		"mysql2://db/shop?pool=5":                {Engine: database.MySQL, Address: "mysql://db/shop?pool=5"},
		"trilogy://db/shop":                      {Engine: database.MySQL, Address: "mysql://db/shop"},
		"sqlite:///C:/app/dev.db":                {Engine: database.SQLite, Address: "C:/app/dev.db"},
		`C:\app\dev.db`:                          {Engine: database.SQLite, Address: `C:\app\dev.db`},
		"mysql+pymysql://db/shop":                {Engine: database.MySQL, Address: "mysql://db/shop"},
		"file:./dev.db?connection_limit=1":       {Engine: database.SQLite, Address: "/app/dev.db"},
		"sqlite3:storage/test.sqlite3":           {Engine: database.SQLite, Address: "/app/storage/test.sqlite3"},
		"sqlite:////data/db.sqlite3":             {Engine: database.SQLite, Address: "/data/db.sqlite3"},
		"database/database.sqlite":               {Engine: database.SQLite, Address: "/app/database/database.sqlite"},
	} {
		NewWithT(t).Expect(database.Parse(written, "/app")).To(Equal(want), written)
	}
	NewWithT(t).Expect(database.Parse("mongodb://db/shop", "")).Error().To(MatchError(database.ErrUnknown))
}

func TestEveryHostOfAnAddressIsFound(t *testing.T) {
	for written, want := range map[string][]string{
		"postgres://app:p@ss@db.example:5432/shop":   {"db.example"},
		"postgres://[::1]:5432,db.example/shop":      {"::1", "db.example"},
		"postgres://localhost/shop?host=db.example":  {"localhost", "db.example"},
		"postgres:///shop?host=/var/run/postgresql":  nil,
		"app:secret@tcp(db.example:3306)/shop":       {"db.example"},
		"app:secret@unix(/run/mysqld/mysqld.sock)/a": nil,
	} {
		source, _ := database.Parse(written, "")
		NewWithT(t).Expect(source.Hosts()).To(Equal(want), written)
	}
}

func TestAWindowsDriveIsNoHostInASQLiteURI(t *testing.T) {
	NewWithT(t).Expect([]string{database.SQLiteURI("C:/my app/a#1.db", "mode=ro"), database.SQLiteURI("/app/a?.db", "mode=ro")}).
		To(Equal([]string{"file:C:/my%20app/a%231.db?mode=ro", "file:/app/a%3F.db?mode=ro"}))
}

package control

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/hookgauge/hookgauge/harness/config"
)

type engine int

const (
	sqliteEngine engine = iota
	postgresEngine
	mysqlEngine
)

// database is a SQLite file's path or a server's DSN.
type database struct {
	engine  engine
	address string
}

func parseDSN(dsn config.Template, v Values, origin config.Origin) (database, error) {
	plain, err := v.Fill(dsn)
	if err != nil {
		return database{}, err
	}
	plain = strings.TrimSpace(plain)
	scheme, rest, _ := strings.Cut(plain, ":")
	scheme, _, _ = strings.Cut(scheme, "+") // as in postgresql+psycopg://
	asURL := func(engine engine, scheme string) (database, error) {
		escaped, err := v.FillURL(dsn)
		_, rest, _ := strings.Cut(escaped, ":")
		return database{engine, scheme + ":" + rest}, err
	}
	switch {
	case scheme == "sqlite" || scheme == "sqlite3" || scheme == "file":
		return database{sqliteEngine, sqlitePath(rest, origin)}, nil
	case scheme == "postgres" || scheme == "postgresql":
		return asURL(postgresEngine, "postgres")
	case strings.Contains(plain, "@tcp(") || strings.Contains(plain, "@unix("):
		return database{mysqlEngine, strings.TrimPrefix(plain, "mysql://")}, nil
	case scheme == "mysql" || scheme == "mariadb":
		return asURL(mysqlEngine, "mysql")
	default:
		return database{}, errors.New("dsn must start with sqlite:, postgres:// or mysql://")
	}
}

// sqlitePath reads what follows "sqlite:". Three slashes start an absolute path
// in a URL but a relative one in SQLAlchemy, so the file that exists decides.
func sqlitePath(rest string, origin config.Origin) string {
	rest, _, _ = strings.Cut(rest, "?")
	path := origin.Path(strings.TrimPrefix(rest, "//"))
	if relative, ok := strings.CutPrefix(rest, "///"); ok && !exists(path) && exists(origin.Path(relative)) {
		return origin.Path(relative)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// runOnFile opens the file for one statement, so that it holds no lock between
// calls and follows a file that is replaced. A query opens it read-only.
func (s statement) runOnFile(ctx context.Context, path string) (Result, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Result{}, err
	}
	if !exists(path) {
		return Result{}, fmt.Errorf("there is no SQLite database at %s", path)
	}
	attempt := func(mode string) (Result, error) {
		uri := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: "_pragma=busy_timeout(5000)&mode=" + mode}
		db, err := sql.Open("sqlite", uri.String())
		if err != nil {
			return Result{}, err
		}
		defer db.Close()
		return s.run(ctx, db)
	}
	if s.writes {
		return attempt("rw")
	}
	result, err := attempt("ro")
	// A killed writer leaves a journal, which only a writable connection can roll back.
	if cause, ok := errors.AsType[*sqlite.Error](err); ok && cause.Code()&0xff == sqlitelib.SQLITE_READONLY {
		return attempt("rw&_pragma=query_only(1)")
	}
	return result, err
}

// connect opens a pool to a server. Its errors leave out the drivers', which quote the DSN.
func (d database) connect() (*sql.DB, error) {
	if d.engine == postgresEngine {
		settings, err := pgx.ParseConfig(d.address)
		if err != nil {
			return nil, errors.New("dsn is not a valid Postgres URL; write postgres://USER:PASSWORD@HOST:PORT/DATABASE")
		}
		settings.DefaultQueryExecMode = pgx.QueryExecModeExec // no prepared statement, which a pooler may refuse
		return stdlib.OpenDB(*settings), nil
	}
	settings, err := mysqlSettings(d.address)
	if err != nil {
		return nil, errors.New("dsn is not a valid MySQL URL; write mysql://USER:PASSWORD@HOST:PORT/DATABASE")
	}
	settings.Logger = &mysql.NopLogger{}
	connector, err := mysql.NewConnector(settings)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func mysqlSettings(dsn string) (*mysql.Config, error) {
	if !strings.HasPrefix(dsn, "mysql://") {
		return mysql.ParseDSN(dsn)
	}
	u, err := url.Parse(dsn)
	if err != nil {
		return nil, err
	}
	settings, err := mysql.ParseDSN(fmt.Sprintf("tcp(%s)/%s?%s", u.Host, strings.TrimPrefix(u.EscapedPath(), "/"), u.RawQuery))
	if err != nil {
		return nil, err
	}
	settings.User = u.User.Username()
	settings.Passwd, _ = u.User.Password()
	return settings, nil
}

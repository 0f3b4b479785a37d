package control

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/hookgauge/hookgauge/harness/database"

	"modernc.org/sqlite"
	sqlitelib "modernc.org/sqlite/lib"

	"github.com/hookgauge/hookgauge/harness/config"
)

// Database reads the URL of a database. A relative path starts at dir.
func (v Values) Database(dsn config.Template, dir string) (database.Source, error) {
	plain, err := v.Fill(dsn)
	if err != nil {
		return database.Source{}, err
	}
	if binding, isD1 := strings.CutPrefix(strings.TrimSpace(plain), "d1:"); isD1 {
		file, err := v.D1File(binding)
		return database.Source{Engine: database.SQLite, Address: file}, err
	}
	source, err := database.Parse(plain, dir)
	if err != nil {
		return source, fmt.Errorf("dsn %w", err)
	}
	if !strings.HasPrefix(source.Address, string(source.Engine)+"://") {
		return source, nil
	}
	escaped, err := v.FillURL(dsn)
	if err != nil {
		return source, err
	}
	return database.Parse(escaped, dir)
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
		db, err := sql.Open("sqlite", database.SQLiteURI(path, "_pragma=busy_timeout(5000)&mode="+mode))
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

package watch

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/hookgauge/hookgauge/harness/database"
)

// sqliteFiles is a SQLite file, or every one below a folder.
type sqliteFiles struct {
	locate func() string
	files  map[string]*sqliteFile
}

type sqliteFile struct {
	scanner
	path string
	// db stays open on a file with a write-ahead log, whose readers hold up nobody.
	db     *sql.DB
	opened fs.FileInfo
	// version is what the file's counter of changes was when it was last read, and found what it held.
	version string
	found   map[string]*table
	// keyed has the tables that have no rowid.
	keyed map[string]bool
}

const sqliteColumns = `SELECT '"' || replace(m.name, '"', '""') || '"', m.name, c.name, min(c.pk, 1),
	(SELECT '"' || replace(o.name, '"', '""') || '"' FROM sqlite_master o WHERE o.name = f."table" COLLATE NOCASE), f."to"
	FROM sqlite_master m JOIN pragma_table_xinfo(m.name) c LEFT JOIN pragma_foreign_key_list(m.name) f ON f."from" = c.name
	WHERE m.type = 'table' AND m.name NOT LIKE 'sqlite\_%' ESCAPE '\' AND m.name NOT LIKE '\_cf\_%' ESCAPE '\'
	AND m.name IN (SELECT name FROM pragma_table_list WHERE type = 'table') ORDER BY m.name, c.cid`

const sqliteKeyed = `SELECT '"' || replace(name, '"', '""') || '"' FROM pragma_table_list WHERE wr`

var errBeingWritten = errors.New("the file is being written")

func (s *sqliteFiles) read(ctx context.Context, into *reading) error {
	first, root := s.files == nil, s.locate()
	if first {
		s.files = map[string]*sqliteFile{}
	}
	present, changed := map[string]*table{}, first
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if path = filepath.Clean(path); err != nil && path != filepath.Clean(root) || err == nil && !entry.Type().IsRegular() {
			return nil
		}
		if s.files[path] == nil {
			header, err := readHeader(path)
			if !strings.HasPrefix(header, "SQLite format 3") {
				if path == filepath.Clean(root) && len(header) > 0 {
					return fmt.Errorf("%s is no SQLite database", path)
				}
				return ignoreAbsence(err)
			}
			s.files[path] = newSQLiteFile(path, first)
		}
		file := s.files[path]
		fresh, err := file.read(ctx, into)
		maps.Copy(present, file.found)
		changed = changed || fresh
		return err
	})
	if into.tables = nil; changed || len(present) != len(into.mirror.tables) || !s.mirrored(into.mirror) {
		into.tables = present
	}
	return err
}

// mirrored reports whether the mirror has what the files last gave, which a reading that failed halfway has not passed on.
func (s *sqliteFiles) mirrored(m *mirror) bool {
	for _, file := range s.files {
		for id, t := range file.found {
			if m.tables[id] != t {
				return false
			}
		}
	}
	return true
}

func ignoreAbsence(err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func readHeader(path string) (string, error) {
	if strings.HasSuffix(path, "-shm") || strings.HasSuffix(path, "-wal") {
		return "", nil // closing such a file would drop this process's locks on it
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	header := make([]byte, 28)
	n, err := file.Read(header)
	return string(header[:n]), err
}

func newSQLiteFile(path string, thereAtStart bool) *sqliteFile {
	f := &sqliteFile{path: path, scanner: scanner{mark: `"`, prefix: path, seed: maphash.MakeSeed()}}
	if !thereAtStart {
		f.origins = map[string]origin{}
	}
	f.counter = func(id string) string {
		if f.keyed[id] {
			return ""
		}
		return "rowid"
	}
	return f
}

func (f *sqliteFile) open(options string) (*sql.DB, error) {
	db, err := sql.Open("sqlite", database.SQLiteURI(f.path, "mode=ro&"+options))
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// read takes no lock on a file that has a rollback journal, since an app that does not wait for locks would then
// fail. It reads between two looks at the file's counter of changes instead, and tries again if they differ.
func (f *sqliteFile) read(ctx context.Context, into *reading) (changed bool, err error) {
	info, err := os.Stat(f.path)
	if err != nil {
		return false, ignoreAbsence(err)
	}
	if f.db != nil && os.SameFile(info, f.opened) {
		return f.readFrom(ctx, f.db, "", into, func() bool { return true })
	}
	f.close()
	for tries := 0; ; tries++ {
		header, err := readHeader(f.path)
		if err != nil || len(header) < 28 {
			return false, ignoreAbsence(err)
		}
		if header[18] == 2 {
			f.db, err = f.open("_pragma=busy_timeout(5000)")
			f.opened, f.version = info, ""
			if err != nil {
				return false, err
			}
			return f.read(ctx, into)
		}
		if changed, err = f.readUnlocked(ctx, header, tries, into); !errors.Is(err, errBeingWritten) || ctx.Err() != nil {
			return changed, err
		}
		time.Sleep(time.Millisecond)
	}
}

func (f *sqliteFile) readUnlocked(ctx context.Context, header string, tries int, into *reading) (bool, error) {
	const untilALockIsTaken = 200
	if header == f.version {
		return false, nil
	}
	options := "immutable=1"
	if tries >= untilALockIsTaken {
		options = "_pragma=busy_timeout(5000)"
	} else if journal, _ := readHeader(f.path + "-journal"); strings.Trim(journal[:min(len(journal), 8)], "\x00") != "" {
		return false, errBeingWritten
	}
	db, err := f.open(options)
	if err != nil {
		return false, err
	}
	defer db.Close()
	return f.readFrom(ctx, db, header, into, func() bool {
		again, _ := readHeader(f.path) // a file that has gone has changed too
		return again == header || tries >= untilALockIsTaken
	})
}

func (f *sqliteFile) readFrom(ctx context.Context, db *sql.DB, version string, into *reading, steady func() bool) (bool, error) {
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }()
	var stamp, written string
	err = tx.QueryRowContext(ctx, "SELECT * FROM pragma_schema_version, pragma_data_version").Scan(&stamp, &written)
	version = cmp.Or(version, written)
	if err == nil && version == f.version {
		return false, nil
	}
	if into.begin(); err == nil {
		err = f.refresh(ctx, tx, stamp, sqliteColumns)
	}
	started := f.origins != nil
	if err == nil && !started {
		f.keyed = map[string]bool{}
		err = each(ctx, tx, sqliteKeyed, func(id []sql.RawBytes) { f.keyed[string(id[0])] = true })
	}
	if err == nil {
		err = f.scan(ctx, tx, into)
	}
	if !steady() {
		if f.stamp = ""; !started {
			f.origins = nil
		}
		return false, errBeingWritten
	}
	if err == nil {
		f.version, f.found = version, into.tables
	}
	return err == nil, err
}

func (f *sqliteFile) close() {
	if f.db != nil {
		_ = f.db.Close()
		f.db = nil
	}
}

func (s *sqliteFiles) close() {
	for _, file := range s.files {
		file.close()
	}
}

package database

import (
	"errors"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Source is a SQLite file or folder, or a server.
type Source struct {
	Engine Engine
	// Address is a path, or what the engine's driver takes.
	Address string
}

// ErrUnknown is the error of a URL that names none of the engines.
var ErrUnknown = errors.New("must start with sqlite:, d1:, postgres:// or mysql://, or be the path of a SQLite file")

var schemes = map[string]Engine{
	"sqlite": SQLite, "sqlite3": SQLite, "file": SQLite, "spatialite": SQLite,
	"postgres": Postgres, "postgresql": Postgres, "postgis": Postgres, "pgsql": Postgres, "psql": Postgres,
	"mysql": MySQL, "mysql2": MySQL, "mariadb": MySQL, "trilogy": MySQL, "mysqlgis": MySQL,
}

// onDrive finds an absolute path of Windows, which a URL writes behind slashes.
var onDrive = regexp.MustCompile(`^/*[A-Za-z]:[/\\]`)

// Schemes lists the schemes with which frameworks start the URL of an engine.
func Schemes(engine Engine) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(schemes)), func(scheme string) bool { return schemes[scheme] != engine })
}

// Parse reads a database's URL as Prisma, Rails, Django, Laravel or SQLAlchemy spell it. A relative path starts at dir.
func Parse(written, dir string) (Source, error) {
	written = strings.TrimPrefix(strings.TrimSpace(written), "jdbc:")
	scheme, rest, hasScheme := strings.Cut(written, ":")
	scheme, _, _ = strings.Cut(scheme, "+") // as in postgresql+psycopg://
	switch engine := schemes[strings.ToLower(scheme)]; {
	case strings.Contains(written, "@tcp(") || strings.Contains(written, "@unix("):
		return Source{MySQL, strings.TrimPrefix(written, "mysql://")}, nil
	case onDrive.MatchString(written):
		return Source{SQLite, sqlitePath(written, dir)}, nil
	case hasScheme && engine == SQLite:
		return Source{SQLite, sqlitePath(rest, dir)}, nil
	case hasScheme && engine != "":
		return Source{engine, string(engine) + ":" + rest}, nil
	case !hasScheme && (strings.Contains(written, "/") || slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, filepath.Ext(written))):
		return Source{SQLite, sqlitePath(written, dir)}, nil
	default:
		return Source{}, ErrUnknown
	}
}

// sqlitePath reads what follows "sqlite:". Three slashes start an absolute path in a URL but a relative one in
// SQLAlchemy and Django, and Prisma starts from the folder of its schema, so the file that exists decides.
func sqlitePath(rest, dir string) string {
	rest, _, _ = strings.Cut(rest, "?")
	if onDrive.MatchString(rest) {
		return filepath.Clean(strings.TrimLeft(rest, "/"))
	}
	candidates := []string{filepath.Clean(strings.TrimPrefix(rest, "//"))}
	if !filepath.IsAbs(candidates[0]) {
		candidates = []string{filepath.Join(dir, candidates[0]), filepath.Join(dir, "prisma", candidates[0])}
	} else if strings.HasPrefix(rest, "///") {
		candidates = append(candidates, filepath.Join(dir, candidates[0]))
	}
	return candidates[max(0, slices.IndexFunc(candidates, func(path string) bool {
		_, err := os.Stat(path)
		return err == nil
	}))]
}

// SQLiteURI is what the driver opens for a file. It has no host part, for which a Windows drive would be taken.
func SQLiteURI(path, options string) string {
	return "file:" + (&url.URL{Path: filepath.ToSlash(path)}).EscapedPath() + "?" + options
}

// Hosts lists the machines that a server's address names. One that is reached by a socket file has none.
func (s Source) Hosts() (hosts []string) {
	if s.Engine == SQLite || strings.Contains(s.Address, "@unix(") {
		return nil
	}
	var listed []string
	if tcp := regexp.MustCompile(`@tcp\(([^)]*)\)`).FindStringSubmatch(s.Address); tcp != nil {
		listed = tcp[1:]
	} else {
		_, rest, _ := strings.Cut(s.Address, "://")
		rest, query, _ := strings.Cut(rest, "?")
		authority, _, _ := strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "/")
		options, _ := url.ParseQuery(query) // the driver reports what is malformed
		listed = slices.Concat([]string{authority}, options["host"], options["hostaddr"])
		if authority == "" && len(listed) == 1 && s.Engine == Postgres {
			listed = []string{os.Getenv("PGHOST")}
		}
	}
	for address := range strings.SplitSeq(strings.Join(listed, ","), ",") {
		if host, _, err := net.SplitHostPort(address); err == nil {
			address = host
		}
		if address != "" && address[0] != '/' && address[0] != '%' {
			hosts = append(hosts, strings.Trim(address, "[]"))
		}
	}
	return hosts
}

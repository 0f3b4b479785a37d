package control

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/hookgauge/hookgauge/harness/database"
	"github.com/hookgauge/hookgauge/harness/mask"

	"github.com/hookgauge/hookgauge/harness/config"
	"github.com/hookgauge/hookgauge/internal/jsondata"
)

type sqlKind struct {
	settings *config.SQL
	origin   config.Origin

	mu    sync.Mutex
	pools map[string]*sql.DB // of database servers, by DSN
}

func (k *sqlKind) String() string { return "`" + excerpt(mask.ShowSQL(string(k.settings.Query))) + "`" }

func (k *sqlKind) run(ctx context.Context, v Values) (Result, error) {
	source, err := v.Database(k.settings.DSN, k.origin.Dir)
	if err != nil {
		return Result{}, err
	}
	statement, err := bind(k.settings.Query, v, source.Engine)
	if err != nil {
		return Result{}, err
	}
	if source.Engine == database.SQLite {
		return statement.runOnFile(ctx, source.Address)
	}
	pool, err := k.pool(source)
	if err != nil {
		return Result{}, err
	}
	return statement.run(ctx, pool)
}

func (k *sqlKind) pool(source database.Source) (*sql.DB, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if pool, ok := k.pools[source.Address]; ok {
		return pool, nil
	}
	pool, err := database.Open(source.Engine, source.Address)
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(defaultConcurrency)
	pool.SetMaxIdleConns(defaultConcurrency)
	if k.pools == nil {
		k.pools = map[string]*sql.DB{}
	}
	k.pools[source.Address] = pool
	return pool, nil
}

func (k *sqlKind) close() error {
	k.mu.Lock()
	defer k.mu.Unlock()
	var err error
	for _, pool := range k.pools {
		err = errors.Join(err, pool.Close())
	}
	return err
}

// statement is SQL with a placeholder for each value.
type statement struct {
	text   string
	args   []any
	writes bool
}

var sqlToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`--[^\n]*|(?s:/\*.*?\*/)|'(?:[^']|'')*'|"(?:[^"]|"")*"|\$?\$\{\w+\}|\w+\(?`)
})

// bind turns each value into a parameter. A quoted string that holds values,
// such as '%${NAME}%', becomes one parameter as a whole.
func bind(query config.Template, v Values, engine database.Engine) (statement, error) {
	var s statement
	var failed error
	s.text = sqlToken().ReplaceAllStringFunc(string(query), func(token string) string {
		template := token
		switch quote := token[:1]; {
		case quote == "-" || quote == "/":
			return token
		case !strings.Contains(token, "${"):
			switch strings.ToLower(token) {
			case "insert", "update", "delete", "replace", "create", "drop", "alter":
				s.writes = true
			}
			return token
		case quote != "$":
			template = strings.ReplaceAll(token[1:len(token)-1], quote+quote, quote)
		}
		text, err := v.Fill(config.Template(template))
		failed = errors.Join(failed, err)
		if s.args = append(s.args, text); engine == database.MySQL {
			return "?"
		}
		return "$" + strconv.Itoa(len(s.args))
	})
	return s, failed
}

// rows sums up what a statement returned.
type rows struct {
	n       int
	columns []string
	first   string // the first row's first value
}

// count takes a lone number as the count, unless it is an id; other rows are a list.
func (r *rows) count() int {
	if r.n != 1 || len(r.columns) != 1 {
		return r.n
	}
	if name := strings.ToLower(r.columns[0]); name == "id" || name == "rowid" || strings.HasSuffix(name, "_id") {
		return 1
	}
	if n, ok := parseCount(r.first); ok || r.first == "" {
		return n
	}
	return 1
}

func (s statement) run(ctx context.Context, db *sql.DB) (Result, error) {
	cursor, err := db.QueryContext(ctx, s.text, s.args...)
	if err != nil {
		return Result{}, err
	}
	defer cursor.Close()
	summary := &rows{}
	if summary.columns, err = cursor.Columns(); err != nil {
		return Result{}, err
	}
	cells, pointers := make([]sql.NullString, len(summary.columns)), make([]any, len(summary.columns))
	for i := range cells {
		pointers[i] = &cells[i]
	}
	var objects []string
	for size := 0; cursor.Next(); summary.n++ {
		if err := cursor.Scan(pointers...); err != nil {
			return Result{}, err
		}
		if summary.n == 0 && len(cells) > 0 {
			summary.first = cells[0].String
		}
		objects = append(objects, rowAsJSON(summary.columns, cells))
		if size += len(objects[summary.n]); size > int(maxOutput) {
			return Result{}, fmt.Errorf("returned more than %s", maxOutput)
		}
	}
	return Result{Output: "[" + strings.Join(objects, ",") + "]", rows: summary, root: "0"}, cursor.Err()
}

func rowAsJSON(columns []string, cells []sql.NullString) string {
	members := make([]string, len(cells))
	for i, cell := range cells {
		value := "null"
		if cell.Valid {
			value = jsondata.Quote(cell.String)
		}
		members[i] = jsondata.Quote(columns[i]) + ":" + value
	}
	return "{" + strings.Join(members, ",") + "}"
}

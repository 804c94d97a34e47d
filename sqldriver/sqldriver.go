// Package sqldriver lets database/sql send Spark SQL to iskra.
//
//	db := sqldriver.OpenDB(session)              // a session that you have
//	db, err := sql.Open("iskra", "threads=4")    // one of its own
//
// All of a pool's connections share that session, with its views and settings. See docs/service.md.
package sqldriver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net/url"
	"strconv"
	"strings"

	"github.com/docker/go-units"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/value"
)

func init() { sql.Register("iskra", opener{}) }

// OpenDB returns a pool over a session, which stays open when the pool is closed.
func OpenDB(s *iskra.Session) *sql.DB { return sql.OpenDB(connector{session: s}) }

type opener struct{}

func (opener) Open(string) (driver.Conn, error) {
	return nil, sparkerr.Unsupported("a connection outside a pool; use sql.Open")
}

// OpenConnector takes the query of a URL, with threads, memoryLimit, warehouse, remote and Spark's settings.
func (opener) OpenConnector(source string) (driver.Connector, error) {
	given, err := url.ParseQuery(source)
	if err != nil {
		return nil, opaque.Misuse("The data source is not of the form threads=4&memoryLimit=2GB.")
	}
	var options []iskra.Option
	for key := range given {
		option, err := optionOf(key, given.Get(key))
		if err != nil {
			return nil, opaque.Misuse("In the data source, %s is not valid: %w.", key, err)
		}
		options = append(options, option)
	}
	s, err := iskra.Open(context.Background(), options...)
	return connector{s, true}, err
}

func optionOf(key, text string) (iskra.Option, error) {
	switch {
	case key == "threads":
		n, err := strconv.Atoi(text)
		return iskra.Threads(n), err
	case key == "memoryLimit":
		bytes, err := units.RAMInBytes(text)
		return iskra.MemoryLimit(bytes), err
	case key == "warehouse":
		return iskra.Warehouse(text), nil
	case key == "remote":
		return iskra.Remote(text), nil
	case strings.Contains(key, "."):
		return iskra.Setting(key, text), nil
	}
	return iskra.Option{}, errors.New("there are threads, memoryLimit, warehouse, remote, and settings")
}

type connector struct {
	session *iskra.Session
	owns    bool
}

func (c connector) Connect(context.Context) (driver.Conn, error) { return conn{c.session}, nil }
func (connector) Driver() driver.Driver                          { return opener{} }

func (c connector) Close() error {
	if c.owns {
		return c.session.Close()
	}
	return nil
}

type conn struct{ session *iskra.Session }

func (conn) Close() error                               { return nil }
func (conn) Begin() (driver.Tx, error)                  { return nil, sparkerr.Unsupported("transactions") }
func (c conn) Prepare(text string) (driver.Stmt, error) { return statement{c, text}, nil }

func (c conn) Ping(ctx context.Context) error {
	_, err := c.session.Range(0, 0).Schema(ctx)
	return err
}

// CheckNamedValue lets through all that fn.Lit takes, such as slices, and keeps the types of package value.
func (conn) CheckNamedValue(arg *driver.NamedValue) error {
	switch arg.Value.(type) {
	case value.Decimal, value.Date, value.TimestampNTZ, *value.Decimal, *value.Date, *value.TimestampNTZ:
	case driver.Valuer:
		return driver.ErrSkip
	}
	return nil
}

func (c conn) frame(ctx context.Context, text string, args []driver.NamedValue) (iskra.DataFrame, error) {
	values := make([]any, len(args))
	for i, arg := range args {
		values[i] = arg.Value
		if arg.Name != "" {
			values[i] = sql.Named(arg.Name, arg.Value)
		}
	}
	return c.session.SQL(ctx, text, values...)
}

func (c conn) QueryContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Rows, error) {
	df, err := c.frame(ctx, text, args)
	if err != nil {
		return nil, err
	}
	return openRows(ctx, df)
}

// ExecContext also runs a query, for its errors.
func (c conn) ExecContext(ctx context.Context, text string, args []driver.NamedValue) (driver.Result, error) {
	df, err := c.frame(ctx, text, args)
	if err != nil {
		return nil, err
	}
	var result driver.Result = driver.ResultNoRows
	for row, err := range iskra.Rows[value.Row](ctx, df) {
		if err != nil {
			return nil, err
		} else if len(row.Values) > 0 && row.Schema.Fields[0].Name == "num_affected_rows" {
			n, _ := row.Values[0].(int64)
			result = driver.RowsAffected(n)
		}
	}
	return result, nil
}

// statement is planned anew for each set of arguments. database/sql uses only its methods that take a context.
type statement struct {
	conn
	text string
}

func (statement) NumInput() int                              { return -1 }
func (statement) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (statement) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }

func (s statement) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.conn.ExecContext(ctx, s.text, args)
}

func (s statement) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.conn.QueryContext(ctx, s.text, args)
}

// Package database reads and writes the tables of SQL databases, as Spark's format jdbc or through a program's own *sql.DB.
//
// It knows each database's SQL and types, and links no driver: the packages postgres, mysql and sqlite register those.
// A read streams, and a write is one transaction.
package database

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Database is a way to connect.
type Database struct {
	*dialect
	// open returns a pool, and a function to call when done with it.
	open func(writes bool) (*sql.DB, func(), error)
	// zone is that of a timestamp which has none.
	zone *time.Location
	// options are those of the format jdbc, with the URL's properties, by lower-case name.
	options map[string]string
	timeout time.Duration
}

// dialect is what differs between databases.
type dialect struct {
	name, quote string
	// column says how a described column is read. Its Type is nil if it cannot be.
	column func(d *Database, c Described) column
	// refine, if set, asks what a description leaves open.
	refine func(s *session, from source, columns []column) error
	// typeName returns the type of a new column, or "" if there is none.
	typeName func(t types.Type) string
}

func (d *dialect) quoted(name string) string {
	return d.quote + strings.ReplaceAll(name, d.quote, d.quote+d.quote) + d.quote
}

// parameter returns the marker of the nth, from 1.
func (d *dialect) parameter(n int) string {
	if d.name == postgresName {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// Own returns the database behind a program's pool. It asks the server what it is, since a driver may be wrapped.
func Own(ctx context.Context, db *sql.DB, zone *time.Location) (*Database, error) {
	d := &Database{dialect: &standard, zone: zone, open: func(bool) (*sql.DB, func(), error) { return db, func() {}, nil }}
	return d, d.use(ctx, false, func(s *session) error {
		answers := func(query, start string) bool {
			var text string
			return s.QueryRowContext(ctx, query).Scan(&text) == nil && strings.HasPrefix(text, start)
		}
		switch {
		case answers("SELECT version()", "PostgreSQL"):
			d.dialect = &postgres
		case answers("SELECT sqlite_version()", "3"):
			d.dialect = &sqlite
		case answers("SELECT @@version_comment", ""):
			d.dialect = &mysql
		}
		return s.PingContext(ctx)
	})
}

// Described is a column as a database describes it.
type Described struct {
	// Type is in lower case.
	Name, Type string
	// Size is a number's precision or a text's length, and 0 where there is no limit or it is not known.
	Size, Scale int
	// ID, if set, is the server's number for the type.
	ID uint32
}

// Native is a PostgreSQL connection without database/sql in between, which is several times as fast.
type Native interface {
	Describe(ctx context.Context, query string, args []any) ([]Described, error)
	// Query passes visit each row's values as the server sent them, with nil for null. It fails unless the columns have these types.
	Query(ctx context.Context, query string, args []any, ids []uint32, binary []bool, visit func([][]byte) error) error
	// Copy runs a COPY FROM STDIN.
	Copy(ctx context.Context, statement string, rows io.Reader) error
}

// NativeOf is set by the package postgres. It returns nil for a connection of another driver.
var NativeOf = func(any) Native { return nil }

// session is one connection.
type session struct {
	*Database
	*sql.Conn
	ctx context.Context
}

// use lends a connection to work, and returns its failure as an error that holds no password.
func (d *Database) use(ctx context.Context, writes bool, work func(*session) error) (err error) {
	defer func() { err = d.failed(ctx, err) }()
	db, done, err := d.open(writes)
	if err != nil {
		return err
	}
	defer done()
	conn, err := db.Conn(ctx)
	if err != nil {
		return sparkerr.New("FAILED_JDBC.CONNECTION", "Cannot connect to %s: %s.", d.name, d.hide(err))
	}
	defer conn.Close()
	s := &session{d, conn, ctx}
	if statement := d.options["sessioninitstatement"]; statement != "" && !writes {
		if err := s.exec(statement); err != nil {
			return err
		}
	}
	return work(s)
}

func (d *Database) hide(err error) string {
	text := strings.TrimSuffix(secret.Hide(err.Error()), ".")
	for _, key := range []string{"password", "sslpassword"} {
		if d.options[key] != "" {
			text = strings.ReplaceAll(text, d.options[key], "***")
		}
	}
	return text
}

func (d *Database) failed(ctx context.Context, err error) error {
	_, known := errors.AsType[*sparkerr.Error](err)
	switch {
	case err == nil || known:
		return err
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return sparkerr.New("FAILED_JDBC.UNCLASSIFIED", "A statement failed in %s: %s.", d.name, d.hide(err))
}

// timed returns a context that ends when the option queryTimeout says, unless answered is called first.
func (s *session) timed() (_ context.Context, answered func(), end func(error) error) {
	ctx, cancel := context.WithCancelCause(s.ctx)
	answered = func() {}
	if s.timeout > 0 {
		timer := time.AfterFunc(s.timeout, func() { cancel(errTimeout) })
		answered = func() { timer.Stop() }
	}
	return ctx, answered, func(err error) error {
		answered()
		cancel(nil)
		if err != nil && errors.Is(context.Cause(ctx), errTimeout) {
			return errTimeout
		}
		return err
	}
}

var errTimeout = errors.New("it took longer than the option queryTimeout allows")

func (s *session) exec(statement string) error {
	ctx, _, end := s.timed()
	_, err := s.ExecContext(ctx, statement)
	return end(err)
}

// natively calls work if the connection is a Native one, and reports whether it is.
func (s *session) natively(work func(Native) error) (is bool, err error) {
	err = s.Raw(func(conn any) error {
		n := NativeOf(conn)
		if n == nil {
			return nil
		}
		is = true
		return work(n)
	})
	return is, err
}

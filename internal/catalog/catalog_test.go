package catalog_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/catalog"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/internal/table/providers"
	"github.com/iskra-data/iskra/internal/testkit/stages"
	"github.com/iskra-data/iskra/sparkerr"
)

// noLake is nested, so that the analyzer's Rows comes first.
type noLake struct{ lake.Engine }

// engine is a catalog.Engine that analyzes queries and runs none, so that these tests need no DuckDB.
type engine struct {
	*stages.Catalog
	noLake
	t         *testing.T
	providers *providers.Set
	session   *catalog.Session
	warehouse string
	writes    []*plan.Write
}

func newEngine(t *testing.T) (*engine, *catalog.Catalog) {
	e := &engine{Catalog: stages.NewCatalog(), t: t, providers: providers.New(), warehouse: t.TempDir()}
	shared := catalog.New(e.providers)
	e.session = shared.NewSession()
	return e, shared
}

func (e *engine) env() table.Env {
	settings := conf.Default()
	settings.Values = map[string]string{conf.Warehouse.Key: e.warehouse}
	e.session.SetCurrent(settings)
	return table.Env{Conf: settings, Threads: 1}
}

func (e *engine) action() catalog.Action { return e.session.Begin(e.t.Context(), e.env(), e) }

func (e *engine) View(name string) plan.Relation { return e.session.View(name) }

func (e *engine) Table(name []string, options map[string]string) (plan.Relation, []string, error) {
	return e.action().Table(name, options)
}

func (e *engine) Open(ctx context.Context, read *plan.Read) (table.Table, error) {
	return e.providers.Open(ctx, e.env(), read)
}

func (e *engine) Resolve(rel plan.Relation) (*catalog.Resolved, error) {
	analyzed, err := analyzer.Analyze(e.t.Context(), rel, e.env().Conf, e)
	if err != nil {
		return nil, err
	}
	return &catalog.Resolved{Schema: analyzed.Schema(), Views: analyzed.Views}, nil
}

func (e *engine) Write(w *plan.Write) error {
	e.writes = append(e.writes, w)
	_, err := e.Resolve(w.Input)
	return err
}

func (*engine) Reads() []*plan.Read       { return nil }
func (*engine) CachedReads() []*plan.Read { return nil }
func (*engine) TablesChanged()            {}
func (*engine) ViewDropped(plan.Relation) {}

// run runs each line of a script. After " => " stands what the command reports, or the condition of its error.
func (e *engine) run(script string) {
	e.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		statement, err := parser.Statement(text)
		if err != nil {
			e.t.Fatal(err)
		}
		got := ""
		result, err := e.action().RunCommand(statement.(plan.Command), &plan.SQL{Text: text})
		if known, ok := errors.AsType[*sparkerr.Error](err); ok {
			got = string(known.Condition)
		} else if err != nil {
			e.t.Fatal(err)
		} else if result != nil {
			got = fmt.Sprint(result.(*plan.Local).Rows())
		}
		if got != want {
			e.t.Errorf("%s\ngot  %s\nwant %s", text, got, want)
		}
	}
}

func TestDatabasesAndTables(t *testing.T) {
	e, _ := newEngine(t)
	e.run(`
		CREATE DATABASE shop
		CREATE DATABASE Shop => SCHEMA_ALREADY_EXISTS
		USE shop
		CREATE TABLE sales (day DATE, n INT) USING parquet PARTITIONED BY (day)
		CREATE TABLE SALES (n INT) USING csv => TABLE_OR_VIEW_ALREADY_EXISTS
		ALTER TABLE sales ADD COLUMNS (note STRING)
		SHOW COLUMNS IN sales => [[n] [note] [day]]
		ALTER TABLE sales RENAME TO orders
		SHOW TABLES => [[shop orders false]]
		USE default
		DESCRIBE orders => TABLE_OR_VIEW_NOT_FOUND
		DROP DATABASE shop => SCHEMA_NOT_EMPTY
		DROP DATABASE shop CASCADE
		SHOW DATABASES => [[default]]`)
}

func TestViewsAndSessions(t *testing.T) {
	e, shared := newEngine(t)
	e.run(`
		CREATE TEMP VIEW mine AS SELECT 1 AS n
		CREATE GLOBAL TEMP VIEW ours AS SELECT 2 AS m
		CREATE VIEW lasting AS SELECT * FROM mine => INVALID_TEMP_OBJ_REFERENCE
		CREATE VIEW lasting AS SELECT 3 AS k
		DROP TABLE lasting => WRONG_COMMAND_FOR_OBJECT_TYPE
		SHOW VIEWS => [[default lasting false] [ mine true]]`)
	e.session = shared.NewSession()
	e.run(`
		DESCRIBE mine => TABLE_OR_VIEW_NOT_FOUND
		SHOW COLUMNS IN global_temp.ours => [[m]]
		SHOW COLUMNS IN lasting => [[k]]`)
}

func TestAnInsertBecomesAWrite(t *testing.T) {
	e, _ := newEngine(t)
	e.run(`
		CREATE TABLE t (a INT, b STRING) USING csv OPTIONS (sep ';')
		INSERT OVERWRITE t VALUES (1, 'x')
		INSERT INTO t VALUES (1) => INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS
		INSERT INTO t VALUES ('x', 'y') => INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST`)
	w := e.writes[0]
	if w.Format != "csv" || w.Mode != plan.Overwrite || w.Path != filepath.Join(e.warehouse, "t") || w.Options["sep"] != ";" {
		t.Errorf("got %+v", w)
	}
}

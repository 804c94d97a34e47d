package database

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// source is what follows FROM, with its arguments, and any WITH to go before the SELECT.
type source struct {
	prefix, text string
	args         []any
}

func subquery(query string) string {
	return "(" + strings.TrimRight(query, "; \t\r\n") + "\n) iskra_rows"
}

func (s source) selecting(items string) string {
	return s.prefix + " SELECT " + items + " FROM " + s.text + "\n"
}

// Table has fixed columns, and each scan gets the rows that the database has then.
type Table struct {
	*Database
	from    source
	columns []column
	schema  *types.Struct
	// parts, if set, has a condition for each of several queries that give the rows between them.
	parts   []string
	version string
}

// Query returns the table of a query's rows.
func (d *Database) Query(ctx context.Context, query string, args []any) (*Table, error) {
	return d.table(ctx, source{text: subquery(query), args: slices.Clone(args)})
}

func (d *Database) table(ctx context.Context, from source) (*Table, error) {
	t := &Table{Database: d, from: from, schema: new(types.Struct), version: rand.Text()}
	err := d.use(ctx, false, func(s *session) error {
		described, err := s.describe(from)
		for _, c := range described {
			t.columns = append(t.columns, d.column(d, c))
			t.columns[len(t.columns)-1].Described = c
		}
		if err != nil || d.refine == nil {
			return err
		}
		return d.refine(s, from, t.columns)
	})
	if err = cmp.Or(err, t.customize(d.option("customSchema"))); err != nil {
		return nil, err
	}
	for _, c := range t.columns {
		if c.Type == nil {
			return nil, sparkerr.New("UNRECOGNIZED_SQL_TYPE",
				"The column `%s` has the type %s. Cast it in a query.", c.Name, c.Described.Type)
		} else if slices.Contains(t.schema.Names(), c.Name) {
			return nil, sparkerr.New("COLUMN_ALREADY_EXISTS", "The query has several columns named `%s`.", c.Name)
		}
		t.schema.Fields = append(t.schema.Fields, types.Field{Name: c.Name, Type: c.Type, Nullable: true})
	}
	return t, nil
}

// customize reads some columns as other types, from their text.
func (t *Table) customize(ddl string) error {
	if ddl == "" || t.columns == nil {
		return nil
	}
	custom, err := parser.Schema(ddl)
	if err != nil {
		return err
	}
	for _, f := range custom.Fields {
		i := slices.IndexFunc(t.columns, func(c column) bool { return strings.EqualFold(c.Name, f.Name) })
		if i < 0 {
			return sparkerr.New("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "customSchema has `%s`, which is no column of the table.", f.Name)
		}
		if c := &t.columns[i]; !types.Equal(c.Type, f.Type) {
			parse := textParser(f.Type, t.zone)
			if parse == nil || c.Type == types.Binary {
				return sparkerr.Unsupported("reading the column `%s` as %s; cast it in the frame", f.Name, types.SQL(f.Type))
			}
			*c = column{Described: c.Described, Type: f.Type, parse: parse, zoned: c.zoned}
		}
	}
	return nil
}

func (t *Table) String() string {
	if tableName.MatchString(t.from.text) {
		return t.name + " " + t.from.text
	}
	return t.name + " query"
}

func (t *Table) Schema() *types.Struct                                  { return t.schema }
func (*Table) Metadata() *types.Struct                                  { return nil }
func (*Table) PartitionColumns() []string                               { return nil }
func (*Table) Files() []table.File                                      { return nil }
func (t *Table) Version() string                                        { return t.version }
func (t *Table) Latest(context.Context, table.Env) (table.Table, error) { return t, nil }
func (*Table) Stats(_ context.Context, columns []int) table.Stats       { return table.UnknownStats(columns) }

// statement is the query of one part.
type statement struct {
	text    string
	args    []any
	columns []column
}

func (t *Table) statements(request table.Request) (all []statement) {
	w := &where{Database: t.Database, args: slices.Clip(t.from.args)}
	for _, p := range request.Where {
		if !t.is("pushDownPredicate", "false") {
			w.add(t.columns[p.Column], p)
		}
	}
	var columns []column
	var items []string
	for _, i := range request.Columns {
		c := t.columns[i]
		columns, items = append(columns, c), append(items, strings.Replace(cmp.Or(c.expr, "$"), "$", t.quoted(c.Name), 1))
	}
	parts := t.parts
	if parts == nil {
		parts = []string{""}
	}
	for _, part := range parts {
		text, conditions := t.from.selecting(cmp.Or(strings.Join(items, ", "), "1")), w.conditions
		if part != "" {
			conditions = append(slices.Clip(conditions), "("+part+"\n)")
		}
		if conditions != nil {
			text += "WHERE " + strings.Join(conditions, " AND ")
		}
		if request.Limit > 0 && t.dialect != &standard && !t.is("pushDownLimit", "false") {
			text += fmt.Sprint(" LIMIT ", request.Limit)
		}
		all = append(all, statement{text, w.args, columns})
	}
	return all
}

// maxConnections bounds those of one scan.
const maxConnections = 16

func (t *Table) Scan(ctx context.Context, env table.Env, request table.Request) (table.Rows, error) {
	if slices.Contains(request.Columns, len(t.columns)) {
		return table.Rows{}, sparkerr.Unsupported("input_file_name() of a database's table")
	}
	scan, rows := &ducksql.Scan{Name: "database", Rows: -1}, table.Rows{}
	for _, i := range request.Columns {
		scan.Types = append(scan.Types, t.columns[i].Type)
	}
	if request.Position {
		scan.Types = append(scan.Types, types.Long)
	}
	for i := range scan.Types {
		rows.Columns = append(rows.Columns, ducksql.Column(i))
	}
	ctx, cancel := context.WithCancel(ctx)
	var passes sync.WaitGroup
	env.AtEnd(func() { cancel(); passes.Wait() })
	statements := t.statements(request)
	scan.Open = func(pass ducksql.ScanPass) (ducksql.ScanReaders, error) {
		p := &fetch{Table: t, statements: statements, batches: make(chan fetched, 4), connections: maxConnections}
		if pass.Ordered {
			p.connections = 1
		}
		// A pass that DuckDB never reads from takes no connection.
		start := sync.OnceFunc(func() { passes.Go(func() { p.run(ctx, pass.Done) }) })
		return func() ducksql.ScanReader {
			return func(out []*vector.Vector) (int, error) { start(); return p.read(out) }
		}, nil
	}
	rows.From = scan
	return rows, nil
}

// fetch is one pass over a table. Its queries run ahead of the readers by a few batches.
type fetch struct {
	*Table
	statements  []statement
	connections int
	batches     chan fetched
	// err is set before batches is closed.
	err error
}

type fetched struct {
	*vector.Batch
	position int64
}

func (p *fetch) run(ctx context.Context, done <-chan struct{}) {
	defer close(p.batches)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-done:
			cancel()
		case <-ctx.Done():
		}
	}()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(p.connections)
	for i, s := range p.statements {
		position := int64(i) << format.PositionBits
		send := func(b *vector.Batch) error {
			select {
			case p.batches <- fetched{b, position}:
				position += int64(b.Len)
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		group.Go(func() error { return table.Guarded(func() error { return p.each(ctx, s, send) }) })
	}
	p.err = group.Wait()
}

func (p *fetch) read(out []*vector.Vector) (int, error) {
	b, more := <-p.batches
	if !more {
		return 0, p.err
	}
	for i, column := range b.Columns {
		out[i].Copy(0, column, 0, b.Len)
	}
	if len(out) > len(b.Columns) {
		ducksql.FillPositions(out[len(b.Columns)], b.position, b.Len)
	}
	return b.Len, nil
}

// ReadAll is for an engine that cannot scan the table itself.
func (t *Table) ReadAll(ctx context.Context) (batches []*vector.Batch, _ error) {
	var request table.Request
	for i := range t.columns {
		request.Columns = append(request.Columns, i)
	}
	err := t.each(ctx, t.statements(request)[0], func(b *vector.Batch) error {
		batches = append(batches, b)
		return nil
	})
	return batches, err
}

// batchBytes ends a batch of large values early.
const batchBytes = 4 << 20

// each runs a statement, and hands over its rows in new batches.
func (t *Table) each(ctx context.Context, q statement, visit func(*vector.Batch) error) error {
	var b *vector.Batch
	var size int
	flush := func() error {
		full := b
		b, size = nil, 0
		for _, column := range full.Columns {
			column.Truncate(full.Len)
		}
		return visit(full)
	}
	add := func(values [][]byte, binary bool) error {
		if b == nil {
			b = new(vector.Batch)
			for _, c := range q.columns {
				b.Columns = append(b.Columns, vector.New(c.Type, vector.MaxRows))
			}
		}
		for i := range q.columns {
			if err := q.columns[i].store(b.Columns[i], b.Len, values[i], binary); err != nil {
				return err
			}
			size += len(values[i])
		}
		b.Len++
		if b.Len == vector.MaxRows || size > batchBytes {
			return flush()
		}
		return nil
	}
	return t.use(ctx, false, func(s *session) error {
		if err := s.query(q, add); err != nil || b == nil {
			return err
		}
		return flush()
	})
}

// ErrColumnsChanged is a Native's answer to a query whose columns no longer have their types.
var ErrColumnsChanged = errors.New("the types of the table's columns have changed since the frame was made; read it again")

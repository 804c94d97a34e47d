package database

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/internal/vector/spool"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Target says where rows go.
type Target struct {
	// Name is in the database's own SQL.
	Name string
	Mode plan.SaveMode
	// Key, if set, has the columns by which a row replaces the values of an old one.
	Key []string
	// KeepsTable has an overwrite replace only the rows.
	KeepsTable bool
	Schema     *types.Struct
	TempDir    string
}

// Quoted returns a name of several parts in the database's SQL.
func (d *Database) Quoted(parts []string) string {
	quoted := make([]string, len(parts))
	for i, part := range parts {
		quoted[i] = d.quoted(part)
	}
	return strings.Join(quoted, ".")
}

// writer is one write's transaction.
type writer struct {
	*session
	Target
	tx   *sql.Tx
	rows *spool.Rows
	// columns has the table's own for each of the rows'.
	columns []Described
	// standIn, if set, is filled in the place of the table.
	standIn string
}

// Write first puts all the rows in a file. So the query may read the table, and no lock is held while it runs.
func (d *Database) Write(ctx context.Context, t Target, stream func(visit func(*vector.Batch) error) error) error {
	t.KeepsTable = t.KeepsTable || d.is("truncate", "true") || d.dialect == &standard
	definition, err := d.definition(t)
	if err != nil {
		return err
	}
	if t.Mode == plan.ErrorIfExists || t.Mode == plan.Ignore {
		var old []Described
		err := d.use(ctx, true, func(s *session) error { old = s.columnsOf(t.Name); return nil })
		if err != nil || old != nil {
			return cmp.Or(err, exists(t))
		}
	}
	rows, err := spool.New(t.TempDir)
	if err != nil {
		return err
	}
	defer rows.Remove()
	if err := stream(func(b *vector.Batch) error { return rows.Append([]*vector.Batch{b}) }); err != nil {
		return err
	}
	return d.use(ctx, true, func(s *session) error {
		w := &writer{session: s, Target: t, rows: rows}
		if d.dialect == &mysql {
			return w.inMySQL(definition)
		}
		return w.write(definition, s.columnsOf(t.Name))
	})
}

func exists(t Target) error {
	if t.Mode == plan.Ignore {
		return nil
	}
	return sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "The table %s already exists. Use the mode append or overwrite.", t.Name).
		With("relationName", t.Name)
}

// columnsOf returns nil for a table that cannot be read. If it is there all the same, the attempt to create it says why.
func (s *session) columnsOf(table string) []Described {
	described, _ := s.describe(source{text: table})
	return described
}

var sizedText = regexp.MustCompile("(?i)(?:^|,)\\s*(`(?:[^`]|``)+`|\\w+)[\\s:]+((?:var)?char\\s*\\(\\s*\\d+\\s*\\))")

// definition returns what follows the name in CREATE TABLE.
func (d *Database) definition(t Target) (string, error) {
	given := map[string]string{}
	if text := d.option("createTableColumnTypes"); text != "" {
		schema, err := parser.Schema(text)
		if err != nil {
			return "", err
		}
		for _, f := range schema.Fields {
			given[strings.ToLower(f.Name)] = d.typeName(f.Type)
		}
		for _, match := range sizedText.FindAllStringSubmatch(text, -1) {
			given[strings.ToLower(strings.ReplaceAll(strings.Trim(match[1], "`"), "``", "`"))] = match[2]
		}
	}
	var columns []string
	for _, f := range t.Schema.Fields {
		if d.typeName(f.Type) == "" {
			return "", sparkerr.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
				"%s has no type for the column `%s`, which is %s. Cast it, or use to_json.", d.name, f.Name, types.SQL(f.Type))
		}
		column := d.quoted(f.Name) + " " + cmp.Or(given[strings.ToLower(f.Name)], d.typeName(f.Type))
		if !f.Nullable {
			column += " NOT NULL"
		} else if d.dialect == &mysql {
			column += " NULL" // or a TIMESTAMP may turn null into now
		}
		columns = append(columns, column)
		delete(given, strings.ToLower(f.Name))
	}
	for name := range given {
		return "", sparkerr.New("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION",
			"createTableColumnTypes has `%s`, which is no column of the rows.", name)
	}
	return " (" + strings.Join(columns, ", ") + ") " + d.option("createTableOptions"), nil
}

var isolationLevels = map[string]sql.IsolationLevel{"": sql.LevelDefault, "NONE": sql.LevelDefault, "READ_UNCOMMITTED": sql.LevelDefault,
	"READ_COMMITTED": sql.LevelReadCommitted, "REPEATABLE_READ": sql.LevelRepeatableRead, "SERIALIZABLE": sql.LevelSerializable}

// write is the transaction. old has the table's columns, or is nil if there is none.
func (w *writer) write(definition string, old []Described) (err error) {
	level, known := isolationLevels[w.option("isolationLevel")]
	if !known {
		return record.InvalidOption("isolationLevel", w.option("isolationLevel"), "one such as READ_COMMITTED")
	} else if old != nil && (w.Mode == plan.ErrorIfExists || w.Mode == plan.Ignore) {
		return exists(w.Target)
	} else if level == sql.LevelDefault && w.dialect == &mysql {
		// At the default level, to wait for a killed write's rollback takes so many gap locks that MariaDB can run out of memory.
		level = sql.LevelReadCommitted
	}
	if w.tx, err = w.BeginTx(w.ctx, &sql.TxOptions{Isolation: level}); err != nil {
		return err
	}
	defer func() { _ = w.tx.Rollback() }() // after a commit it does nothing
	var before []string
	switch overwrites := w.Mode == plan.Overwrite; {
	case old == nil:
		before = []string{"CREATE TABLE " + w.Name + definition}
	case overwrites && !w.KeepsTable:
		old, before = nil, []string{"DROP TABLE " + w.Name, "CREATE TABLE " + w.Name + definition}
	case overwrites && w.dialect == &postgres && w.is("cascadeTruncate", "true"):
		before = []string{"TRUNCATE TABLE ONLY " + w.Name + " CASCADE"}
	case overwrites && w.dialect == &postgres:
		before = []string{"TRUNCATE TABLE ONLY " + w.Name}
	case overwrites:
		before = []string{"DELETE FROM " + w.Name} // MySQL's TRUNCATE would commit
	}
	if err := cmp.Or(w.matchColumns(old), w.run(before...)); err != nil {
		return unchanged(w.Target, w.failed(w.ctx, err))
	}
	fill := w.insert
	if w.Key != nil {
		fill = w.upsert
	}
	if err := fill(cmp.Or(w.standIn, w.Name)); err != nil {
		return unchanged(w.Target, w.failed(w.ctx, err))
	}
	if err := w.tx.Commit(); err != nil {
		return sparkerr.New("FAILED_JDBC.UNCLASSIFIED", "The commit of the rows for %s was not confirmed: %s. "+
			"The table has its old rows, or all of this write.", w.Name, w.hide(err))
	}
	return nil
}

func unchanged(t Target, err error) error {
	if e, ok := errors.AsType[*sparkerr.Error](err); ok && e.Condition == "FAILED_JDBC.UNCLASSIFIED" {
		return sparkerr.New(e.Condition, "%s Nothing was written to %s.", e.Message, t.Name)
	}
	return err
}

func (w *writer) run(statements ...string) error {
	for _, statement := range statements {
		ctx, _, end := w.timed()
		_, err := w.tx.ExecContext(ctx, statement)
		if err = end(err); err != nil {
			return err
		}
	}
	return nil
}

// matchColumns finds the rows' columns among those of a table that stays, in any letter case.
func (w *writer) matchColumns(old []Described) error {
	for _, f := range w.Schema.Fields {
		i := slices.IndexFunc(old, func(c Described) bool { return c.Name == f.Name })
		if i < 0 {
			i = slices.IndexFunc(old, func(c Described) bool { return strings.EqualFold(c.Name, f.Name) })
		}
		switch {
		case old == nil:
			w.columns = append(w.columns, Described{Name: f.Name})
		case i < 0:
			return sparkerr.New("COLUMN_NOT_DEFINED_IN_TABLE", "The table %s has no column `%s`.", w.Name, f.Name)
		default:
			w.columns = append(w.columns, old[i])
		}
	}
	return nil
}

// each returns a text for each of some columns, with a dollar sign replaced by its name, joined by a separator.
func (w *writer) each(columns []Described, text, separator string) string {
	texts := make([]string, len(columns))
	for i, c := range columns {
		texts[i] = strings.ReplaceAll(text, "$", w.quoted(c.Name))
	}
	return strings.Join(texts, separator)
}

// upsert goes by way of a temporary table. Unlike ON CONFLICT and its kin, that matches by the key alone, whatever indexes there are.
func (w *writer) upsert(table string) error {
	var key, others []Described
	for i, f := range w.Schema.Fields {
		if slices.ContainsFunc(w.Key, func(name string) bool { return strings.EqualFold(name, f.Name) }) {
			key = append(key, w.columns[i])
		} else {
			others = append(others, w.columns[i])
		}
	}
	if len(key) != len(w.Key) {
		return sparkerr.New("UNRESOLVED_COLUMN.WITH_SUGGESTION", "The key %q is not among the columns %q.", w.Key, w.Schema.Names())
	} else if w.dialect == &standard {
		return sparkerr.Unsupported("an upsert into any database but PostgreSQL, MySQL, MariaDB and SQLite")
	}
	const fresh = "iskra_upsert"
	all, keys, on := w.each(w.columns, "$", ", "), w.each(key, "$", ", "), w.each(key, "t.$ = s.$", " AND ")
	if err := w.run("CREATE TEMPORARY TABLE " + fresh + " AS SELECT " + all + " FROM " + table + " LIMIT 0"); err != nil {
		return err
	} else if err := w.insert(fresh); err != nil {
		return err
	}
	bad := "SELECT 1 FROM " + fresh + " GROUP BY " + keys + " HAVING count(*) > 1 OR " + w.each(key, "$ IS NULL", " OR ") + " LIMIT 1"
	if err := w.tx.QueryRowContext(w.ctx, bad).Scan(new(int)); err == nil {
		return sparkerr.New("MERGE_CARDINALITY_VIOLATION",
			"The key %q is null in a row, or the same in several. Nothing was written.", w.Key)
	} else if !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	steps := []string{"UPDATE " + table + " AS t SET " + w.each(others, "$ = s.$", ", ") + " FROM " + fresh + " s WHERE " + on,
		"INSERT INTO " + table + " (" + all + ") SELECT " + w.each(w.columns, "s.$", ", ") + " FROM " + fresh + " s LEFT JOIN " +
			table + " t ON " + on + " WHERE " + w.each(key[:1], "t.$ IS NULL", ""), "DROP TABLE " + fresh}
	if w.dialect == &mysql {
		// The temporary table goes with the connection, since DROP TABLE would commit.
		steps = []string{"UPDATE " + table + " t JOIN " + fresh + " s ON " + on + " SET " + w.each(others, "t.$ = s.$", ", "), steps[1]}
	}
	if others == nil {
		steps = steps[1:]
	}
	if w.dialect == &postgres {
		steps = append([]string{"ANALYZE " + fresh}, steps...)
	}
	return w.run(steps...)
}

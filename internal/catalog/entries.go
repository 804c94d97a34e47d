package catalog

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

// entries holds the databases, and the tables, permanent views and SQL functions. It is safe for concurrent use.
type entries interface {
	// database and table return nil for a name that has none. The default database is not among them.
	database(name string) (*database, error)
	table(name tableName) (*tableEntry, error)
	// These are in order of name.
	databaseNames() ([]string, error)
	tableNames(database string) ([]string, error)

	// function returns the statement that made a SQL function, or nil, which putFunction takes for removing one.
	function(name tableName) (*viewText, error)
	functionNames(database string) ([]string, error)
	putFunction(name tableName, text *viewText) error

	// addDatabase reports whether the name was free, and removeDatabase whether the database was empty.
	addDatabase(name string, db *database) (bool, error)
	removeDatabase(name string) (bool, error)
	changeDatabase(name string, changes plan.NoteChanges) error

	// hold keeps other commands from changing what a name stands for, until release is called.
	hold(ctx context.Context, name tableName) (release func(), err error)
	// put stores a held name's entry, or removes it if t is nil. rename gives it another held name.
	put(name tableName, t *tableEntry) error
	rename(from, to tableName) error
	// claim says that a folder is a held name's to create or delete. If the process dies, it goes unless the name's table is there.
	claim(name tableName, folder string) error
	// changePartitions changes those of t, and of any stored copy.
	changePartitions(t *tableEntry, change func(*partitionSet)) error
}

// inMemory lasts as long as the process, like Spark's default catalog.
type inMemory struct {
	mu        sync.Mutex
	databases map[string]*database
	tables    map[tableName]*tableEntry
	functions map[tableName]*viewText
	busy      map[tableName]bool
}

func newInMemory() *inMemory {
	return &inMemory{databases: map[string]*database{}, tables: map[tableName]*tableEntry{},
		functions: map[tableName]*viewText{}, busy: map[tableName]bool{}}
}

func (m *inMemory) lock() (unlock func()) {
	m.mu.Lock()
	return m.mu.Unlock
}

func (m *inMemory) database(name string) (*database, error) {
	defer m.lock()()
	return m.databases[name], nil
}

func (m *inMemory) table(name tableName) (*tableEntry, error) {
	defer m.lock()()
	return m.tables[name], nil
}

func (m *inMemory) databaseNames() ([]string, error) {
	defer m.lock()()
	return slices.Sorted(maps.Keys(m.databases)), nil
}

func (m *inMemory) tableNames(database string) ([]string, error) {
	defer m.lock()()
	return namesIn(database, m.tables), nil
}

func namesIn[T any](database string, objects map[tableName]T) (names []string) {
	for key := range objects {
		if key.database == database {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	return names
}

func (m *inMemory) function(name tableName) (*viewText, error) {
	defer m.lock()()
	return m.functions[name], nil
}

func (m *inMemory) functionNames(database string) ([]string, error) {
	defer m.lock()()
	return namesIn(database, m.functions), nil
}

func (m *inMemory) putFunction(name tableName, text *viewText) error {
	defer m.lock()()
	m.functions[name] = text
	if text == nil {
		delete(m.functions, name)
	}
	return nil
}

func (m *inMemory) addDatabase(name string, db *database) (bool, error) {
	defer m.lock()()
	if m.databases[name] != nil {
		return false, nil
	}
	m.databases[name] = db
	return true, nil
}

func (m *inMemory) changeDatabase(name string, changes plan.NoteChanges) error {
	defer m.lock()()
	old := m.databases[name]
	if old == nil {
		return noDatabase(name)
	}
	m.databases[name] = &database{old.location, changes.Apply(old.Notes)}
	return nil
}

func (m *inMemory) removeDatabase(name string) (bool, error) {
	defer m.lock()()
	if slices.Concat(namesIn(name, m.tables), namesIn(name, m.busy), namesIn(name, m.functions)) != nil {
		return false, nil
	}
	delete(m.databases, name)
	return true, nil
}

func (m *inMemory) hold(_ context.Context, name tableName) (func(), error) {
	defer m.lock()()
	if m.busy[name] {
		return nil, sparkerr.New("TABLE_OR_VIEW_ALREADY_EXISTS", "Another command is creating or dropping %s.", name)
	}
	m.busy[name] = true
	return func() {
		defer m.lock()()
		delete(m.busy, name)
	}, nil
}

func (m *inMemory) put(name tableName, t *tableEntry) error {
	defer m.lock()()
	m.tables[name] = t
	if t == nil {
		delete(m.tables, name)
	}
	return nil
}

func (m *inMemory) rename(from, to tableName) error {
	defer m.lock()()
	t := *m.tables[from]
	t.name, m.tables[to] = to, &t
	delete(m.tables, from)
	return nil
}

func (*inMemory) claim(tableName, string) error { return nil }

func (*inMemory) changePartitions(t *tableEntry, change func(*partitionSet)) error {
	change(t.partitions)
	return nil
}

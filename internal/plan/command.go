package plan

import "cmp"

// Command is a statement that is run for its effect, or that reports on the session.
//
//sumtype:decl
type Command interface {
	Statement
	isCommand()
}

// SaveMode says what a Write does when its path exists.
type SaveMode uint8

// The save modes.
const (
	ErrorIfExists SaveMode = iota
	Overwrite
	Append
	Ignore
)

// Write saves Input's rows as files.
type Write struct {
	Origin
	Input  Relation
	Format string
	Path   string
	Mode   SaveMode
	// Options has lower-case keys.
	Options     map[string]string
	PartitionBy []string
	// ClusterBy matters only to Delta Lake.
	ClusterBy []string
	// Bucketed says that Input has one more column than the files: the number of each row's bucket.
	Bucketed bool
	// Single writes one file at Path, in place of a folder.
	Single bool
}

// Location returns the Path, or where it is empty, the option path.
func (w *Write) Location() string { return cmp.Or(w.Path, w.Options["path"]) }

// CreateView creates a temporary view.
type CreateView struct {
	Origin
	Name    string
	Input   Relation
	Columns []string
	Replace bool
	Global  bool
}

// DropView drops a view. With Temporary, it passes over permanent ones.
type DropView struct {
	Origin
	Name      []string
	IfExists  bool
	Temporary bool
}

// Cache keeps Input's rows for the queries that contain it. Unless Eager, the first such query fills it.
type Cache struct {
	Origin
	Input Relation
	Eager bool
	// View, if set, is created from Input first, as by CACHE TABLE View AS query.
	View string
}

// Checkpoint computes Input's rows, and reports them. Unlike a cache's, they do not follow their sources.
type Checkpoint struct {
	Origin
	Input Relation
}

// Uncache frees Input's cached rows, or all where Input is nil.
type Uncache struct {
	Origin
	Input    Relation
	IfExists bool
}

// RegisterFunction makes a user's function callable by name.
type RegisterFunction struct {
	Origin
	Name string
	Func *Function
}

// Set changes a setting. With no Value it shows the setting, and with no Key all that are set.
type Set struct {
	Origin
	Key   string
	Value *string
}

// Reset restores a setting's default, or every one's where Key is empty.
type Reset struct {
	Origin
	Key string
}

// Describe lists the columns of a query or a Table.
type Describe struct {
	Origin
	Input            Relation
	Extended, AsJSON bool
	// Column or Partition narrows the report on a table.
	Column    []string
	Partition []PartitionValue
}

// DescribeFunction shows a function's documentation.
type DescribeFunction struct {
	Origin
	Name     string
	Extended bool
}

// Show lists objects whose names match Pattern, or all where it is empty.
type Show struct {
	Origin
	Kind    ShowKind
	Pattern string
	// Database is empty for the current one.
	Database []string
	// Table is the subject of SHOW COLUMNS.
	Table *Table
}

// ShowKind is what a Show lists.
type ShowKind uint8

// The kinds of SHOW statement.
const (
	ShowTables ShowKind = iota
	ShowTablesExtended
	ShowViews
	ShowColumns
	ShowDatabases
	ShowCatalogs
	ShowFunctions
	ShowUserFunctions
	ShowSystemFunctions
)

// Explain shows how Input would run, as one row with the column "plan".
type Explain struct {
	Origin
	Input Relation
	// Extended adds the SQL that the engine runs, and that SQL's physical plan.
	Extended bool
	// Analyze runs Input, and shows the rows and time of each step in place of the plan.
	Analyze bool
}

func (*Write) isCommand()            {}
func (*CreateView) isCommand()       {}
func (*DropView) isCommand()         {}
func (*Checkpoint) isCommand()       {}
func (*Cache) isCommand()            {}
func (*Uncache) isCommand()          {}
func (*RegisterFunction) isCommand() {}
func (*Set) isCommand()              {}
func (*Reset) isCommand()            {}
func (*Describe) isCommand()         {}
func (*DescribeFunction) isCommand() {}
func (*Show) isCommand()             {}
func (*Explain) isCommand()          {}

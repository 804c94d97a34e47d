package plan

import "github.com/iskra-data/iskra/types"

// CreateDatabase adds a database to the catalog.
type CreateDatabase struct {
	Origin
	Name              []string
	Comment, Location string
	IfNotExists       bool
}

// DropDatabase removes a database, which must be empty unless Cascade is set.
type DropDatabase struct {
	Origin
	Name              []string
	IfExists, Cascade bool
}

// Use chooses the database in which names are looked up. With Catalog, Name is a catalog's.
type Use struct {
	Origin
	Name    []string
	Catalog bool
}

// CreateTable adds a table. Its columns are those of Schema, of Input, or of the files at Location.
type CreateTable struct {
	Origin
	Name   []string
	Schema *types.Struct
	Input  Relation
	// Like names a table or view to take the columns, format and layout from.
	Like []string
	// Mode says what to do if the table exists.
	Mode SaveMode
	// Format is empty for the default.
	Format string
	// Options has lower-case keys.
	Options     map[string]string
	PartitionBy []string
	Layout
	// Location is empty for a managed table, whose files go when it is dropped.
	Location string
	Notes
}

// Layout is how a table's rows are spread over the files of a partition.
type Layout struct {
	// Buckets, unless 0, is how many files a write divides the rows among, by the hash of BucketBy.
	Buckets          int
	BucketBy, SortBy []string
	// ClusterBy is only recorded, as in Spark's tables of plain files.
	ClusterBy []string
}

// Notes is what the catalog records about a table or view only to report it.
type Notes struct {
	Comment    string
	Properties map[string]string
}

// CreatePermanentView adds a view to a database, where all sessions see it.
type CreatePermanentView struct {
	Origin
	Name    []string
	Columns []string
	// ColumnComments is by the names in Columns.
	ColumnComments map[string]string
	Input          Relation
	Mode           SaveMode
	Notes
}

// AlterTable makes the one change that is set. With none, it only checks that the table exists.
type AlterTable struct {
	Origin
	Name, RenameTo  []string
	AddColumns      []types.Field
	SetProperties   map[string]string
	UnsetProperties []string
	// Partitions are added, or with Drop dropped. Lenient passes over those for which that is already so.
	Partitions    [][]PartitionValue
	Drop, Lenient bool
}

// DropTable removes a table or a temporary view.
type DropTable struct {
	Origin
	Name     []string
	IfExists bool
}

// Insert writes rows to a table. With no Input and Overwrite, it is TRUNCATE TABLE.
type Insert struct {
	Origin
	// Options are those of a DataFrame's writer. As in Spark, they have no effect.
	Options map[string]string
	Name    []string
	Input   Relation
	// Columns, if set, are the table's columns that Input's go to.
	Columns           []string
	ByName, Overwrite bool
	// Partition gives some partition columns one value for all rows.
	Partition []PartitionValue
}

// PartitionValue is an entry of a PARTITION clause. Value is nil where the rows supply it.
type PartitionValue struct {
	Column string
	Value  Expr
}

// Refresh has the files of a table or view, or else those at Path, listed again, and empties the caches that they outdate.
type Refresh struct {
	Origin
	Name []string
	Path string
	// Partitions also adds to the table the partitions that it finds.
	Partitions bool
}

// Lookup reports on the catalog.
type Lookup struct {
	Origin
	Kind LookupKind
	// Name is the subject. For a list of a database's objects, it is empty for the current database.
	Name    []string
	Pattern string
}

// LookupKind is what a Lookup reports.
type LookupKind uint8

// The first kinds are SQL statements. The others have the columns of PySpark's catalog API.
const (
	ShowCurrentDatabase LookupKind = iota
	ShowPartitions
	ShowProperties
	DescribeDatabase
	ListDatabases
	GetDatabase
	ListTables
	GetTable
	ListColumns
	ListFunctions
	GetFunction
)

func (*CreateDatabase) isCommand()      {}
func (*DropDatabase) isCommand()        {}
func (*Use) isCommand()                 {}
func (*CreateTable) isCommand()         {}
func (*CreatePermanentView) isCommand() {}
func (*AlterTable) isCommand()          {}
func (*DropTable) isCommand()           {}
func (*Insert) isCommand()              {}
func (*Refresh) isCommand()             {}
func (*Lookup) isCommand()              {}

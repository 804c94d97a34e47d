package plan

import "github.com/iskra-data/iskra/types"

// Merge changes the rows of the table that Target reads. With no Source it is UPDATE or DELETE, and has one
// clause, which is NotMatchedBySource.
type Merge struct {
	Origin
	Target, Source Relation
	On             Expr
	Clauses        []MergeClause
	// Evolve adds the source's columns to the table, where they are assigned.
	Evolve bool
	// CTEs are those of a WITH before the statement.
	CTEs []CTE
}

// MergeClause applies to the rows of its kind that meet its Condition, if it has one, and that no earlier clause takes.
type MergeClause struct {
	When      MergeCase
	Condition Expr
	Action    MergeAction
	// All stands for *, which assigns each column from the source's of the same name.
	All bool
	Set []Assignment
}

// MergeCase says which rows a clause is for.
type MergeCase uint8

// NotMatched is for the source's rows, and NotMatchedBySource for the target's.
const (
	Matched MergeCase = iota
	NotMatched
	NotMatchedBySource
)

// MergeAction is what a clause does.
type MergeAction uint8

// The actions.
const (
	UpdateRow MergeAction = iota
	DeleteRow
	InsertRow
)

// Assignment gives a value to a column or a field, whose name may start with the target's.
type Assignment struct {
	Field []string
	Value Expr
}

// AsOf chooses an older version of a table. One of its fields is set.
type AsOf struct {
	// Version is a number, or the name of a branch or tag.
	Version   string
	Timestamp Expr
}

// Maintain is one of Delta Lake's own statements.
type Maintain struct {
	Origin
	Kind MaintainKind
	// Table reads the table. For Convert, it reads the Parquet files, whose partition columns are in Partitions.
	Table      Relation
	Partitions *types.Struct
	// Limit is the most versions in a history, or 0.
	Limit int
	// AsOf is for Restore, Filters and ZOrder are for Optimize, and RetainHours and DryRun for Vacuum.
	AsOf        *AsOf
	Filters     []Expr
	ZOrder      []string
	RetainHours *float64
	DryRun      bool
}

// MaintainKind is the statement of a Maintain.
type MaintainKind uint8

// The kinds. The first two only report.
const (
	DescribeHistory MaintainKind = iota
	DescribeDetail
	Restore
	Optimize
	Vacuum
	GenerateManifest
	Convert
)

func (k MaintainKind) String() string {
	return [...]string{"DESCRIBE HISTORY", "DESCRIBE DETAIL", "RESTORE", "OPTIMIZE", "VACUUM", "GENERATE", "CONVERT TO DELTA"}[k]
}

func (*Merge) isCommand()    {}
func (*Maintain) isCommand() {}

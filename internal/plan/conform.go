package plan

import "github.com/iskra-data/iskra/types"

// Conform gives rows a schema, with only the casts that are safe in storing them.
type Conform struct {
	Unary
	Schema *types.Struct
	Match  Match
}

// Match says how a Conform finds the column, or the struct's field, for each of its schema's.
type Match uint8

// The ways to match.
const (
	MatchByPosition Match = iota
	// MatchByName gives null for a column that is missing, and refuses one that is left over.
	MatchByName
	// MatchLoosely is df.to. It is MatchByName, but drops the columns that are left over.
	MatchLoosely
)

// Inspect reports on a plan, in one row: a text that is equal for plans that mean the same, whether
// the plan is cached, and with Files the array of the files that it reads.
type Inspect struct {
	Origin
	Input Relation
	Files bool
	// Semantic asks for a hash that passes over names and spelling, in place of the cache's.
	Semantic bool
}

func (*Inspect) isCommand() {}

package plan

import "github.com/iskra-data/iskra/types"

// Conform gives rows a schema, with only the casts that are safe in storing them.
type Conform struct {
	Unary
	Schema *types.Struct
	Match  Match
	// AnyCast allows more than the safe ones, as an insert into a Delta table does.
	AnyCast bool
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

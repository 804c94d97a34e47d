package plan

// WithViews is a relation whose table names keep the meaning that they had when it was made,
// whatever happens to those views later. Only the embedded engine makes one.
type WithViews struct {
	Unary
	// Views has lower-case keys.
	Views map[string]Relation
}

// InStatement is the query inside a SQL command, which has that statement's parameters and frames.
type InStatement struct {
	Unary
	Statement *SQL
}

package plan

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

// CountPartitions reports one row, from which a client can work out how many partitions Spark would have:
// the number that the user has made of Input, or 0; whether that is only the limit of a coalesce; the rows of the
// largest table that it reads; and whether its rows come straight from a range or from local rows.
type CountPartitions struct {
	Origin
	Input Relation
}

func (*CountPartitions) isCommand() {}

// ListFiles reports the path and size of each file that Input reads, in order.
type ListFiles struct {
	Origin
	Input Relation
}

func (*ListFiles) isCommand() {}

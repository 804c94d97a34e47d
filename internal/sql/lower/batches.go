package lower

import (
	"slices"

	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file makes DuckDB's batches smaller, for rows so wide that 2,048 of them do not fit in memory.

// SmallBatch is the number of rows in a batch of wide rows. Where that is too many, a batch has one.
const SmallBatch = 32

// expectWidth makes the batches of the relations that are yet to be lowered small enough for a value of this size.
func (l *lowerer) expectWidth(bytes int64) {
	switch most := l.options.BatchBytes; {
	case most == 0:
	case bytes > most/SmallBatch:
		l.program.BatchRows = 1
	case bytes > most/vector.MaxRows:
		l.program.BatchRows = min(l.program.BatchRows, SmallBatch)
	}
}

func (l *lowerer) literal(literal *ducksql.Literal) ducksql.Expr {
	switch value := literal.Value.(type) {
	case string:
		l.expectWidth(int64(len(value)))
	case []byte:
		l.expectWidth(int64(len(value)))
	}
	return literal
}

// cut has b give batches of the given number of rows, and reports whether they are now small.
//
// DuckDB has no setting for that. But unnest starts a new batch when one is full, so if it repeats
// each row 64 times and a filter drops the repeats, 32 rows are left in each. No value is copied.
func (l *lowerer) cut(b *block, rows int) bool {
	if b.isOriginal != nil || b.from == nil || rows == vector.MaxRows || l.nested > 0 {
		return b.isOriginal != nil
	}
	repeat, q := l.newColumn(), &ducksql.Select{From: b.from}
	for _, c := range b.columns {
		q.Items = append(q.Items, item(c))
	}
	repeats := ducksql.F("range", ducksql.Lit(vector.MaxRows/rows))
	q.Items = append(q.Items, ducksql.Item{Expr: ducksql.F("unnest", repeats), As: repeat})
	b.from, b.isOriginal = &ducksql.Derived{Query: q}, ducksql.T("$1 = 0", repeat)
	b.where, b.depth = append(slices.Clip(b.where), b.isOriginal), b.depth+1
	if l.options.Frugal {
		// Each thread would hold a whole batch from before the cut. DuckDB numbers rows on one thread,
		// and cannot drop a number that a volatile function reads.
		index := l.newColumn()
		q.Items = append(q.Items, ducksql.Item{Expr: rowIndex, As: index})
		b.where = append(slices.Clip(b.where), ducksql.Opaque(ducksql.T("$1 >= 0", index), types.Boolean))
	}
	l.program.CutsBatches = true
	return true
}

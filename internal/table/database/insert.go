package database

import (
	"cmp"
	"database/sql"
	"math"
	"math/bits"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file sends a write's rows.

// batches passes visit each batch of the rows.
func (w *writer) batches(visit func(*vector.Batch) error) error {
	columns := make([]int, len(w.columns))
	for i := range columns {
		columns[i] = i
	}
	for n := range w.rows.Batches() {
		b := vector.NewBatch(w.Schema, vector.MaxRows)
		var err error
		if b.Len, err = w.rows.Read(n, columns, b.Columns); err != nil {
			return err
		}
		for _, v := range b.Columns {
			v.Truncate(b.Len)
		}
		if err := cmp.Or(w.ctx.Err(), visit(b)); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) insert(into string) error {
	native, err := w.natively(func(n Native) error { return w.copyInto(n, into) })
	if native || err != nil {
		return err
	}
	// prepared is by the number of rows.
	prepared := map[int]*sql.Stmt{}
	var args []any
	start := "INSERT INTO " + into + " (" + w.each(w.columns, "$", ", ") + ") VALUES "
	return w.batches(func(b *vector.Batch) (err error) {
		for from, n := 0, 0; from < b.Len; from += n {
			n = w.rowsAtOnce(b, b.Len-from)
			if prepared[n] == nil {
				if prepared[n], err = w.tx.PrepareContext(w.ctx, start+w.markers(n)); err != nil {
					return err
				}
			}
			if args, err = w.arguments(args[:0], b, from, n); err != nil {
				return err
			} else if _, err := prepared[n].ExecContext(w.ctx, args...); err != nil {
				return err
			}
		}
		return nil
	})
}

// rowsAtOnce keeps a statement within the limits on parameters and packets. It is a power of two, so that few are prepared.
func (w *writer) rowsAtOnce(b *vector.Batch, left int) int {
	if w.dialect == &standard {
		return 1
	}
	n := max(1, min(left, 8000/len(b.Columns), int(int64(b.Len)<<20/(b.Size()+1))))
	return 1 << (bits.Len(uint(n)) - 1)
}

// isInstant reports whether a column gets timestamps, and is one that MySQL converts from the connection's time zone.
func (w *writer) isInstant(column int) bool {
	return w.dialect == &mysql && w.columns[column].Type == "timestamp" && w.Schema.Fields[column].Type == types.Timestamp
}

func (w *writer) markers(rows int) string {
	all := make([]string, rows)
	for row := range all {
		markers := make([]string, len(w.columns))
		for i := range markers {
			markers[i] = w.parameter(row*len(markers) + i + 1)
			if w.isInstant(i) {
				markers[i] = "CONVERT_TZ(?, '+00:00', @@time_zone)"
			}
		}
		all[row] = "(" + strings.Join(markers, ", ") + ")"
	}
	return strings.Join(all, ", ")
}

func (w *writer) arguments(args []any, b *vector.Batch, from, n int) ([]any, error) {
	for row := from; row < from+n; row++ {
		for i, v := range b.Columns {
			value, fits := w.argument(i, v, row)
			if !fits {
				return nil, w.misfit(i, v, row)
			}
			args = append(args, value)
		}
	}
	return args, nil
}

func (w *writer) misfit(column int, v *vector.Vector, row int) error {
	return sparkerr.New("CAST_INVALID_INPUT", "%s cannot hold the value %.60v of the column `%s`. Nothing was written.",
		w.name, v.Get(row), w.columns[column].Name)
}

func (w *writer) argument(column int, v *vector.Vector, row int) (_ any, fits bool) {
	value := v.Get(row)
	if value == nil || v.Type == types.Binary {
		if data, ok := value.([]byte); ok && data == nil {
			value = []byte{} // some drivers take nil for null
		}
		return value, true
	} else if w.dialect == &postgres {
		text, fits := appendText(nil, v, row, w.zone)
		return string(text), fits
	}
	switch x := value.(type) {
	case float32:
		return x, w.holds(float64(x))
	case float64:
		return x, w.holds(x)
	case vector.Int128:
		return x.Text(v.Type.(types.Decimal).Scale), true
	}
	var text []byte
	switch isClock := v.Type == types.Timestamp || v.Type == types.TimestampNTZ; {
	case w.dialect == &standard && isClock:
		return time.UnixMicro(value.(int64)).UTC(), true
	case w.dialect == &standard && v.Type == types.Date:
		return time.Unix(int64(value.(int32))*86400, 0).UTC(), true
	case v.Type == types.Date:
		text = datetime.AppendDate(nil, value.(int32))
	case v.Type == types.Timestamp && w.dialect == &sqlite:
		text = append(datetime.AppendTimestamp(nil, value.(int64), time.UTC), "+00:00"...)
	case v.Type == types.Timestamp && !w.isInstant(column):
		text = datetime.AppendTimestamp(nil, value.(int64), w.zone)
	case isClock:
		text = datetime.AppendTimestamp(nil, value.(int64), time.UTC)
	default:
		return value, true
	}
	// A year has four digits.
	return string(text), text[0] != '+' && text[0] != '-'
}

// holds reports whether the database has a number. SQLite would make NaN null.
func (w *writer) holds(f float64) bool {
	return w.dialect == &standard || !math.IsNaN(f) && (w.dialect == &sqlite || !math.IsInf(f, 0))
}

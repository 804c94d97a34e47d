package sqldriver

import (
	"context"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"reflect"
	"strings"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

// rows stays one row ahead, so that a query's first error and its columns are known at once.
type rows struct {
	schema *types.Struct
	pull   func() (value.Row, error, bool)
	stop   func()
	row    value.Row
	err    error
	more   bool
}

func openRows(ctx context.Context, df iskra.DataFrame) (_ driver.Rows, err error) {
	r := new(rows)
	r.pull, r.stop = iter.Pull2(iskra.Rows[value.Row](ctx, df))
	r.row, err, r.more = r.pull()
	r.schema = r.row.Schema
	if !r.more {
		r.schema, err = df.Schema(ctx)
	}
	if err != nil {
		r.stop()
		return nil, err
	}
	return r, nil
}

func (r *rows) Columns() []string { return r.schema.Names() }

func (r *rows) Close() error {
	r.stop()
	return nil
}

func (r *rows) Next(dest []driver.Value) (err error) {
	if r.err != nil {
		return r.err
	} else if !r.more {
		return io.EOF
	}
	for i, v := range r.row.Values {
		if dest[i], err = driverValue(v); err != nil {
			return err
		}
	}
	r.row, r.err, r.more = r.pull()
	return nil
}

// driverValue gives a decimal or a time of day as text, and whatever has parts as JSON.
func driverValue(v any) (driver.Value, error) {
	switch v := v.(type) {
	case nil, bool, int64, float64, string, []byte, time.Time:
		return v, nil
	case int8, int16, int32, time.Duration, value.Months:
		return reflect.ValueOf(v).Int(), nil
	case float32:
		return float64(v), nil
	case value.Decimal, value.TimeOfDay:
		return fmt.Sprint(v), nil
	case value.Date:
		return v.Time(), nil
	case value.TimestampNTZ:
		return v.Time(), nil
	}
	text, err := json.Marshal(value.Map{Keys: []any{""}, Values: []any{v}}) // a Map knows what to do with NaN
	return strings.TrimSuffix(strings.TrimPrefix(string(text), `{"":`), "}"), err
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	name := types.SQL(r.schema.Fields[i].Type)
	return name[:strings.IndexAny(name+"(", "(<")]
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	return r.schema.Fields[i].Nullable, true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	d, ok := r.schema.Fields[i].Type.(types.Decimal)
	return int64(d.Precision), int64(d.Scale), ok
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type {
	var example any = ""
	switch name := r.ColumnTypeDatabaseTypeName(i); {
	case name == "BOOLEAN":
		example = false
	case name == "BINARY":
		example = []byte{}
	case name == "FLOAT" || name == "DOUBLE":
		example = 0.0
	case name == "DATE" || strings.HasPrefix(name, "TIMESTAMP"):
		example = time.Time{}
	case strings.HasSuffix(name, "INT") || strings.HasPrefix(name, "INTERVAL "):
		example = int64(0)
	}
	return reflect.TypeOf(example)
}

package source

import (
	"strings"

	"github.com/iskra-data/iskra/internal/coerce"
	"github.com/iskra-data/iskra/internal/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// conversion builds the expressions that give a file's columns the table's types. It keeps the first error.
type conversion struct {
	env    Env
	path   string
	julian bool
	err    error
}

func (c *conversion) fail(err error, t types.Type) ducksql.Expr {
	if c.err == nil {
		c.err = err
	}
	return ducksql.Null(t)
}

// field finds want by name in a group, whose fields at gives. One that the file lacks is null.
func (c *conversion) field(group *stored, want types.Field, at func(int) ducksql.Expr) ducksql.Expr {
	found := -1
	for i, part := range group.parts {
		if part.name != want.Name && (c.env.Conf.CaseSensitive || !strings.EqualFold(part.name, want.Name)) {
			continue
		}
		if found >= 0 {
			return c.fail(sparkerr.New("FAILED_READ_FILE.NO_HINT", "`%s` matches both `%s` and `%s` in %s. Set spark.sql.caseSensitive to true.",
				want.Name, group.parts[found].name, part.name, c.path), want.Type)
		}
		found = i
	}
	if found < 0 {
		return ducksql.Null(want.Type)
	}
	return c.value(at(found), group.parts[found], want.Type, want.Name)
}

// value returns e itself where it needs no change, so that DuckDB can push filters into the file.
func (c *conversion) value(e ducksql.Expr, from *stored, to types.Type, name string) ducksql.Expr {
	if from.err != nil {
		return c.fail(from.err, to)
	}
	switch to := to.(type) {
	case *types.Array:
		if coerce.Is[*types.Array](from.typ) {
			return mapElements(e, func(x ducksql.Expr) ducksql.Expr { return c.value(x, from.parts[0], to.Elem, name) })
		}
	case *types.Map:
		if coerce.Is[*types.Map](from.typ) {
			return mapEntries(e, func(x ducksql.Expr) ducksql.Expr { return c.value(x, from.parts[0], to.Key, name) },
				func(x ducksql.Expr) ducksql.Expr { return c.value(x, from.parts[1], to.Value, name) })
		}
	case *types.Struct:
		if coerce.Is[*types.Struct](from.typ) {
			fields := make([]ducksql.Expr, len(to.Fields))
			at := func(i int) ducksql.Expr { return ducksql.Field(e, i) }
			if from.held == asOnlyField {
				at = func(int) ducksql.Expr { return e }
			}
			for i, f := range to.Fields {
				fields[i] = c.field(from, f, at)
			}
			if from.held == asOnlyField {
				return ducksql.Pack(fields...)
			}
			return unlessNull(e, ducksql.Pack(fields...))
		}
	default:
		if converted := c.leaf(e, from, to, name); converted != nil {
			return converted
		}
	}
	if err := from.refusal(); err != nil {
		return c.fail(err, to)
	}
	return c.fail(sparkerr.New("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", "The column `%s` is %s in %s, which cannot be read as %s.",
		name, types.SQL(from.typ), c.path, types.SQL(to)), to)
}

func unlessNull(e, result ducksql.Expr) ducksql.Expr {
	return ducksql.When(ducksql.T("$1 IS NOT NULL", e), result)
}

// mapElements applies f to each element of a list, unless f changes nothing.
func mapElements(list ducksql.Expr, f func(ducksql.Expr) ducksql.Expr) ducksql.Expr {
	x := new(ducksql.Var)
	if body := f(x); body != ducksql.Expr(x) {
		return ducksql.F("list_transform", list, &ducksql.Lambda{Params: []*ducksql.Var{x}, Body: body})
	}
	return list
}

// mapEntries is mapElements for the keys and values of a map.
func mapEntries(m ducksql.Expr, key, value func(ducksql.Expr) ducksql.Expr) ducksql.Expr {
	entry := new(ducksql.Var)
	k, v := ducksql.Field(entry, 0), ducksql.Field(entry, 1)
	newKey, newValue := key(k), value(v)
	if newKey == k && newValue == v {
		return m
	}
	return ducksql.F("map_from_entries", ducksql.F("list_transform", ducksql.F("map_entries", m),
		&ducksql.Lambda{Params: []*ducksql.Var{entry}, Body: ducksql.Pack(newKey, newValue)}))
}

// leaf returns nil unless every value of the file's type is one of the type to.
func (c *conversion) leaf(e ducksql.Expr, from *stored, to types.Type, name string) ducksql.Expr {
	refuse := func(problem string) ducksql.Expr {
		raise := func([]*vector.Vector, *vector.Vector) error {
			return sparkerr.New("FAILED_READ_FILE.NO_HINT", "The column `%s` of %s, or of a file like it, %s", name, c.path, problem)
		}
		return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "refuse", Run: raise, Result: from.typ, Volatile: true}}
	}
	switch from.held {
	case asOther:
		e = ducksql.As(e, from.typ)
	case asZoned:
		e = ducksql.F("make_timestamp", ducksql.F("epoch_us", e))
	case asNanos:
		if e = ducksql.F("epoch_ns", e); from.typ != types.Long {
			e = ducksql.When(ducksql.T("$1 % 1000 <> 0", e),
				refuse("has timestamps finer than a microsecond. Set "+nanosAsLong+" to true to read them as numbers."), ducksql.T("make_timestamp($1 // 1000)", e))
		}
	default:
	}
	if c.julian && (from.typ == types.Date || from.typ == types.Timestamp) {
		limit := map[bool]string{true: "DATE '1582-10-15'", false: "TIMESTAMP '1900-01-01'"}[from.typ == types.Date]
		e = ducksql.When(ducksql.T("$1 < "+limit, e), refuse("has early dates in the calendar of Spark 2, which iskra does not convert."), e)
	}
	switch {
	case from.typ == to, coerce.IsTimestamp(from.typ) && coerce.IsTimestamp(to),
		from.typ == types.Int && coerce.Is[types.YearMonthInterval](to), from.typ == types.Long && coerce.Is[types.DayTimeInterval](to):
		return e
	case to == types.Void:
		return ducksql.Null(to)
	case from.typ == types.Binary && to == types.String:
		return ducksql.F("decode", e)
	case from.typ == types.String && to == types.Binary:
		return ducksql.F("encode", e)
	case widens(from.typ, to):
		return ducksql.As(e, to)
	}
	return nil
}

// widens reports whether Spark reads a column of one type as another that holds all its values.
func widens(from, to types.Type) bool {
	if d, ok := to.(types.Decimal); ok && (coerce.IsIntegral(from) || coerce.Is[types.Decimal](from)) {
		f := coerce.DecimalFor(from)
		return d.Scale >= f.Scale && d.Precision-d.Scale >= f.Precision-f.Scale
	}
	if coerce.IsIntegral(from) && coerce.IsIntegral(to) {
		return from.(types.Atomic) < to.(types.Atomic)
	}
	return to == types.Double && (from == types.Float || coerce.IsIntegral(from) && from != types.Long) ||
		from == types.Date && to == types.TimestampNTZ
}

package parquet

import (
	"math"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format/calendar"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// conversion builds the expressions that give a file's columns the table's types. It keeps the first error.
type conversion struct {
	*Reader
	layout *layout
	path   string
	// bounds hold for all the files.
	bounds []leafBounds
	err    error
}

func (c *conversion) fail(err error, t types.Type) ducksql.Expr {
	if c.err == nil {
		c.err = err
	}
	return ducksql.Null(t)
}

// field finds want in a group, whose fields at gives, and then follows a path of fields. What the file lacks is null.
func (c *conversion) field(group *stored, want types.Field, at func(int) ducksql.Expr, path []int) ducksql.Expr {
	result := want.Type
	for _, i := range path {
		result = result.(*types.Struct).Fields[i].Type
	}
	found, matches := -1, c.matcher(c.layout, want)
	for i, part := range group.parts {
		if !matches(part) {
			continue
		}
		if found >= 0 {
			return c.fail(sparkerr.New("FAILED_READ_FILE.NO_HINT",
				"`%s` matches both `%s` and `%s` in %s. Set spark.sql.caseSensitive to true.",
				want.Name, group.parts[found].name, part.name, c.path), result)
		}
		found = i
	}
	if found < 0 && c.defaults != nil {
		return &ducksql.Literal{Type: result, Value: c.defaults[IDOf(want).ID]}
	} else if value := c.absent[want.Name]; found < 0 && group == c.layout.root {
		for _, i := range path {
			if fields, ok := value.([]any); ok {
				value = fields[i]
			}
		}
		return &ducksql.Literal{Type: result, Value: value}
	} else if found < 0 {
		return ducksql.Null(result)
	}
	e, from := at(found), group.parts[found]
	if len(path) == 0 || from.held == asRefused || !coerce.Is[*types.Struct](from.typ) {
		return c.value(e, from, want.Type, want.Name)
	}
	fields := fieldsOf(e, from)
	if len(path) == 1 && coerce.Contains(result, coerce.Is[*types.Struct]) {
		// DuckDB would move the cast that renames its fields into the scan, and fail there.
		bare := fields
		fields = func(i int) ducksql.Expr { return unlessNull(bare(i), bare(i)) }
	}
	return c.field(from, want.Type.(*types.Struct).Fields[path[0]], fields, path[1:])
}

func fieldsOf(e ducksql.Expr, group *stored) func(int) ducksql.Expr {
	if group.held == asOnlyField {
		return func(int) ducksql.Expr { return e }
	}
	return func(i int) ducksql.Expr { return ducksql.Field(e, i) }
}

// differsOnlyInNames reports whether DuckDB's value has the storage of a type, but for what its structs call their fields.
func (c *conversion) differsOnlyInNames(from *stored, to types.Type) bool {
	switch to := to.(type) {
	case *types.Array:
		return coerce.Is[*types.Array](from.typ) && c.differsOnlyInNames(from.parts[0], to.Elem)
	case *types.Map:
		return coerce.Is[*types.Map](from.typ) && c.differsOnlyInNames(from.parts[0], to.Key) &&
			c.differsOnlyInNames(from.parts[1], to.Value)
	case *types.Struct:
		names := map[string]bool{}
		return coerce.Is[*types.Struct](from.typ) && from.held == asStorage &&
			slices.EqualFunc(from.parts, to.Fields, func(part *stored, f types.Field) bool {
				repeats := names[strings.ToLower(f.Name)]
				names[strings.ToLower(f.Name)] = true
				return part.name == f.Name && !repeats && c.matcher(c.layout, f)(part) && c.differsOnlyInNames(part, f.Type)
			})
	default:
		var x ducksql.Expr = new(ducksql.Var)
		return from.held != asRefused && c.leaf(x, from, to, "") == x
	}
}

// value returns e itself where it needs no change, so that DuckDB can push filters into the file.
func (c *conversion) value(e ducksql.Expr, from *stored, to types.Type, name string) ducksql.Expr {
	if from.held == asRefused {
		return c.fail(from.err, to)
	} else if to == types.Variant && (from.typ == types.Variant || coerce.Is[*types.Struct](from.typ)) {
		return c.variant(e, from, name) // Spark 4.0 does not mark the group
	}
	if coerce.Contains(to, coerce.Is[*types.Struct]) && c.differsOnlyInNames(from, to) {
		return ducksql.Renamed(e, to, ducksql.ByIndex)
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
			for i, f := range to.Fields {
				fields[i] = c.field(from, f, fieldsOf(e, from), nil)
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
	return c.fail(sparkerr.New("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
		"The column `%s` is %s in %s, which cannot be read as %s.",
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

// leaf returns nil unless Spark reads the file's type as the type to.
func (c *conversion) leaf(e ducksql.Expr, from *stored, to types.Type, name string) ducksql.Expr {
	switch {
	case to == types.Void:
		return ducksql.Null(to)
	case from.parts != nil:
		return nil
	}
	bounds := c.bounds[from.leaf]
	switch {
	case from.held == asUUID && (to == types.Binary || to == types.String):
		return hideBounds(ducksql.As(e, to), to, bounds)
	case to == types.Long && from.physical == physicalInt64 && (from.held == asNanos || coerce.IsTimestamp(from.typ)):
		return epoch(e, from, bounds)
	case from.err != nil && from.typ != to:
		return nil
	}
	e = hideBounds(c.toStorage(e, from, name), from.typ, bounds)
	if from.typ == types.Date && (to == types.Date || to == types.TimestampNTZ) {
		e = rebaseDates(e, c.layout.dates)
	}
	switch {
	case to == types.Timestamp && from.physical == physicalInt96:
		return rebaseTimestamps(e, c.layout.int96)
	case to == types.Timestamp && coerce.IsTimestamp(from.typ):
		return rebaseTimestamps(e, c.layout.dates)
	case from.typ == to, coerce.IsTimestamp(from.typ) && coerce.IsTimestamp(to), from.held == asTime && coerce.Is[types.Time](to),
		from.typ == types.Int && coerce.Is[types.YearMonthInterval](to),
		from.typ == types.Long && coerce.Is[types.DayTimeInterval](to):
		return e
	case from.typ == types.Binary && to == types.String:
		return ducksql.F("decode", e)
	case from.typ == types.String && to == types.Binary:
		return ducksql.F("encode", e)
	case widens(from.typ, to):
		return ducksql.As(e, to)
	case from.physical == physicalInt32 && (coerce.IsIntegral(from.typ) || from.typ == types.Date):
		return c.int32As(e, from.typ, to, name)
	}
	return nil
}

// toStorage turns DuckDB's value of a leaf into the storage of the type that Spark infers.
func (c *conversion) toStorage(e ducksql.Expr, from *stored, name string) ducksql.Expr {
	switch from.held {
	case asOther:
		return ducksql.As(e, from.typ)
	case asTime:
		return ducksql.T("epoch_us($1) * 1000", e)
	case asZoned:
		// DuckDB's cast goes through its time zones, which is slow, but unlike epoch_us it keeps the extremes.
		usual := ducksql.F("make_timestamp", ducksql.F("epoch_us", e))
		if c.bounds[from.leaf].magnitude < math.MaxInt64 {
			return usual
		}
		return ducksql.F("coalesce", usual, ducksql.As(e, from.typ))
	case asNanos:
		nanos := epoch(e, from, c.bounds[from.leaf])
		if from.typ == types.Long {
			return nanos
		}
		problem := "has timestamps finer than a microsecond. Set " + conf.ParquetNanosAsLong.Key + " to true to read them as numbers."
		return ducksql.When(ducksql.T("$1 % 1000 <> 0", nanos), c.refuse(name, problem, from.typ),
			ducksql.T("make_timestamp($1 // 1000)", nanos))
	default:
		return e
	}
}

// epoch returns the number that the file has for a timestamp. DuckDB takes the largest for infinity, which has none.
func epoch(e ducksql.Expr, from *stored, bounds leafBounds) ducksql.Expr {
	number := ducksql.F("epoch_us", e)
	if from.held == asNanos {
		number = ducksql.F("epoch_ns", e)
	} else if from.millis {
		number = ducksql.F("epoch_ms", e)
	}
	if bounds.magnitude < math.MaxInt64 {
		return number
	}
	return ducksql.T("coalesce($1, CASE $2 WHEN 'infinity' THEN $3 WHEN '-infinity' THEN -$3 END)",
		number, e, ducksql.Lit(int64(math.MaxInt64)))
}

// int32As reads an INT32 as a date or any other integer, as Spark does. One that does not fit, Spark would wrap round.
func (c *conversion) int32As(e ducksql.Expr, from, to types.Type, name string) ducksql.Expr {
	if from == types.Date {
		e = ducksql.T("$1 - DATE '1970-01-01'", e)
	}
	target := to
	if to == types.Date {
		target = types.Int
	} else if !coerce.IsIntegral(to) && to != types.Double {
		return nil
	}
	tooLarge := c.refuse(name, "has a number that does not fit "+types.SQL(to)+".", target)
	e = unlessNull(e, ducksql.F("coalesce", &ducksql.Cast{Input: e, Type: target, Try: true}, tooLarge))
	if to == types.Date {
		return rebaseDates(ducksql.T("DATE '1970-01-01' + $1", e), c.layout.dates)
	}
	return e
}

// refuse returns an expression of type t that fails.
func (c *conversion) refuse(name, problem string, t types.Type) ducksql.Expr {
	raise := func([]*vector.Vector, *vector.Vector) error {
		return sparkerr.New("FAILED_READ_FILE.NO_HINT", "The column `%s` of %s, or of a file like it, %s", name, c.path, problem)
	}
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "refuse", Run: raise, Result: t, Volatile: true}}
}

// hideBounds keeps DuckDB from using a column's statistics, if they mislead.
func hideBounds(e ducksql.Expr, t types.Type, bounds leafBounds) ducksql.Expr {
	if !bounds.misleading {
		return e
	}
	return ducksql.Opaque(e, t)
}

func rebaseDates(e ducksql.Expr, r calendar.Rebase) ducksql.Expr {
	return rebase(e, r, types.Date, kernel.Try1(r.Date))
}

func rebaseTimestamps(e ducksql.Expr, r calendar.Rebase) ducksql.Expr {
	return rebase(e, r, types.Timestamp, kernel.Try1(r.Timestamps()))
}

func rebase(e ducksql.Expr, r calendar.Rebase, t types.Type, convert kernel.Func) ducksql.Expr {
	if r.Mode == calendar.Corrected {
		return e
	}
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "rebase", Run: convert, Result: t}, Args: []ducksql.Expr{e}}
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

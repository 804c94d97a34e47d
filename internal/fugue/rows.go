package fugue

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/types"
)

// generated returns SQL that the user did not write, whose errors point at o.
func generated(o plan.Origin, text string, values []plan.Expr, frames map[string]plan.Relation) plan.Relation {
	return &plan.SQL{Node: plan.NewNode(o), Text: text, Params: plan.Params{Positional: values}, Frames: frames,
		Locate: func(int) plan.Origin { return o }}
}

func (c *compiler) create() *step {
	o := c.originOf(c.next())
	c.accept("DATA")
	if !c.is(0, "[") && c.peek(0).Kind != paramToken {
		c.unexpected("rows such as [[1, 2]], or USING; FugueSQL has no CREATE TABLE or VIEW")
	}
	data := &inlineTable{cursor: &c.cursor, origin: c.origin()}
	rows := data.elements(c.value())
	c.expect("SCHEMA")
	schema, suffix := c.schema(), ""
	if len(rows) == 0 {
		rows, suffix = []any{make([]any, len(schema.Fields))}, " LIMIT 0"
	}
	text := strings.Join(apply(rows, func(row any) string {
		cells := data.elements(row)
		if len(cells) != len(schema.Fields) {
			c.fail(data.origin, "INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
				"A row has %d values, and the schema %d columns.", len(cells), len(schema.Fields))
		}
		texts := make([]string, len(cells))
		for i, cell := range cells {
			texts[i] = data.cell(cell, schema.Fields[i].Type)
		}
		return "(" + strings.Join(texts, ", ") + ")"
	}), ", ")
	rel := generated(data.origin, "SELECT * FROM VALUES "+text+suffix, data.values, nil)
	return c.add(&step{origin: o, build: func(*run) (plan.Relation, error) {
		return &plan.ToDF{Unary: unary(o, rel), Names: schema.Names()}, nil
	}})
}

// inlineTable writes values as SQL with a marker for each.
type inlineTable struct {
	*cursor
	origin plan.Origin
	values []plan.Expr
}

func (d *inlineTable) elements(value any) []any {
	items, ok := value.([]any)
	if !ok {
		d.fail(d.origin, invalidValue, "A list is needed in the place of %.60s.", fmt.Sprint(value))
	}
	return items
}

func (d *inlineTable) entries(value any) map[string]any {
	object, ok := value.(map[string]any)
	if !ok {
		d.fail(d.origin, invalidValue, "An object is needed in the place of %.60s.", fmt.Sprint(value))
	}
	return object
}

func (d *inlineTable) cell(value any, t types.Type) string {
	if value == nil {
		return "CAST(NULL AS " + types.SQL(t) + ")"
	}
	var function string
	var parts []string
	switch t := t.(type) {
	case *types.Array:
		function, parts = "array", apply(d.elements(value), func(item any) string { return d.cell(item, t.Elem) })
	case *types.Map:
		object := d.entries(value)
		function, parts = "map", apply(slices.Sorted(maps.Keys(object)), func(key string) string {
			return d.cell(key, t.Key) + ", " + d.cell(object[key], t.Value)
		})
	case *types.Struct:
		object := d.entries(value)
		for key := range object {
			if !slices.Contains(t.Names(), key) {
				d.fail(d.origin, "FIELD_NOT_FOUND", "The type %s has no field `%s`.", t, key)
			}
		}
		function, parts = "struct", apply(t.Fields, func(f types.Field) string { return d.cell(object[f.Name], f.Type) })
	default:
		d.values, parts = append(d.values, d.scalar(d.origin, value).expr(d.origin, t)), []string{"?"}
	}
	return fmt.Sprintf("CAST(%s(%s) AS %s)", function, strings.Join(parts, ", "), types.SQL(t))
}

// These columns are added and dropped again. No user's column should have such a name.
const (
	rowNumber = "__iskra_row_number"
	position  = "__iskra_position"
)

func (c *compiler) take() *step {
	o, n := c.originOf(c.next()), 20
	if c.isNumber(0) {
		n = c.rowCount()
		c.expect("ROWS", "ROW")
	}
	input, parts := c.from(o), c.prepartition()
	if !parts.stated {
		parts.presort = c.presort()
	} else if len(parts.by) == 0 {
		c.refuse(o, "TAKE with a PREPARTITION that has no BY")
	}
	if c.accept("NULLS", "NULL") && c.expect("FIRST", "LAST") == "FIRST" {
		for _, order := range parts.presort {
			order.NullsFirst = true
		}
	}
	s := c.derive(o, input, func(_ *run, in plan.Unary) (plan.Relation, error) {
		if len(parts.by) == 0 {
			return firstRows(in, parts.presort, n), nil
		}
		return firstOfEach(o, in.Input, parts, n), nil
	})
	s.varies = true
	return s
}

func firstRows(in plan.Unary, orders []*plan.SortOrder, n int) plan.Relation {
	if len(orders) > 0 {
		in = unary(in.Origin, &plan.Sort{Unary: in, Orders: orders})
	}
	return &plan.Limit{Unary: in, Count: opaque.Literal(in.Origin, n)}
}

func firstOfEach(o plan.Origin, rel plan.Relation, parts partitioning, n int) plan.Relation {
	number := column{o, rowNumber}
	numbered := func(e plan.Expr) plan.Relation {
		return &plan.WithColumns{Unary: unary(o, rel), Columns: []*plan.Alias{{Origin: o, Input: e, Names: []string{rowNumber}}}}
	}
	spec := plan.WindowSpec{PartitionBy: apply(parts.by, column.attr), OrderBy: parts.presort}
	if len(spec.OrderBy) == 0 {
		rel = numbered(call(o, "monotonically_increasing_id"))
		spec.OrderBy = []*plan.SortOrder{{Origin: o, Input: number.attr()}}
	}
	rel = numbered(&plan.Window{Origin: o, Func: call(o, "row_number"), Spec: spec})
	rel = &plan.Filter{Unary: unary(o, rel), Condition: call(o, "<=", number.attr(), opaque.Literal(o, n))}
	return &plan.Drop{Unary: unary(o, rel), Names: []string{rowNumber}}
}

// drawRows numbers the rows, and joins them to random numbers in that range.
const drawRows = `SELECT numbered.* FROM (SELECT *, row_number() OVER (ORDER BY ` + position + `) AS ` + rowNumber + `
  FROM (SELECT *, monotonically_increasing_id() AS ` + position + ` FROM frame)) numbered
  JOIN (SELECT floor(rand(?) * ?) + 1 AS n FROM range(?)) drawn ON ` + rowNumber + ` = drawn.n`

func (c *compiler) sample() *step {
	o := c.originOf(c.next())
	replace, fraction, n := c.accept("REPLACE"), 0.0, -1
	if at := c.origin(); c.is(1, "PERCENT") {
		fraction = c.number() / 100
		if fraction < 0 || fraction > 1 && !replace {
			c.fail(at, invalidValue, "A sample without REPLACE is from 0 to 100 percent.")
		}
		c.next()
	} else {
		// An exact count is also an approximate one.
		c.accept("APPROX")
		n = c.rowCount()
		c.expect("ROWS", "ROW")
	}
	seed := rand.Int64()
	if c.accept("SEED") {
		seed = c.whole(math.MaxInt64)
	}
	s := c.derive(o, c.from(o), func(r *run, in plan.Unary) (plan.Relation, error) {
		switch {
		case n < 0:
			return &plan.Sample{Unary: in, Upper: fraction, WithReplacement: replace, Seed: seed}, nil
		case !replace:
			return firstRows(in, []*plan.SortOrder{{Origin: o, Input: call(o, "rand", opaque.Literal(o, seed))}}, n), nil
		}
		count, err := r.count(o, in.Input)
		drawn := generated(o, drawRows, opaque.Literals(o, []any{seed, count, n}), map[string]plan.Relation{"frame": in.Input})
		return &plan.Drop{Unary: unary(o, drawn), Names: []string{position, rowNumber}}, err
	})
	s.varies = true
	if n >= 0 && replace {
		s.inputs = append(s.inputs, s.inputs[0])
	}
	if c.is(0, "PREPARTITION") {
		c.refuse(c.origin(), "SAMPLE with PREPARTITION, which Fugue parses and ignores")
	}
	return s
}

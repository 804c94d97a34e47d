package builtin

import (
	"strconv"

	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

func generatorFuncs() []Func {
	collection := []Param{{Name: "collection", Type: coerce.OneOf(strictArray, strictMap)}}
	funcs := []Func{{
		Name:   "explode",
		Doc:    "returns a row for each element of an array, or for each key and value of a map.",
		Params: collection,
		Result: func(c *Call) (types.Type, error) { return types.StructOf(explodedFields(c)...), nil },
		Lower: func(c *Call) ducksql.Expr {
			if coerce.Is[*types.Map](c.Args[0].Type) {
				return mapEntries(c.SQL(0))
			}
			return c.SQL(0)
		},
		Examples: []Example{{"SELECT sum(col) FROM explode(array(4, 5))", "9"}},
	}, {
		Name:   "posexplode",
		Doc:    "is explode with a first column, pos, that counts the elements from 0.",
		Params: collection,
		Result: func(c *Call) (types.Type, error) {
			return types.StructOf(append([]types.Field{{Name: "pos", Type: types.Int}}, explodedFields(c)...)...), nil
		},
		Lower: func(c *Call) ducksql.Expr {
			list, isMap := c.SQL(0), coerce.Is[*types.Map](c.Args[0].Type)
			if isMap {
				list = ducksql.F("map_entries", list)
			}
			return ducksql.F("list_transform", list, ducksql.Lambda2(func(x, i ducksql.Expr) ducksql.Expr {
				if isMap {
					return ducksql.Pack(indexFromZero(i), ducksql.Field(x, 0), ducksql.Field(x, 1))
				}
				return ducksql.Pack(indexFromZero(i), x)
			}))
		},
		Examples: []Example{{"SELECT pos FROM posexplode(array('x', 'y')) WHERE col = 'y'", "1"}},
	}, {
		Name:   "inline",
		Doc:    "returns a row for each struct of an array, with a column for each field.",
		Params: []Param{{Name: "input"}},
		Result: inlineResult,
		Lower: func(c *Call) ducksql.Expr {
			if len(c.Type.(*types.Struct).Fields) == 1 {
				return listTransform(c.SQL(0), func(x ducksql.Expr) ducksql.Expr { return ducksql.Field(x, 0) })
			}
			return c.SQL(0)
		},
		Examples: []Example{{"SELECT sum(col1 * col2) FROM inline(array(struct(2, 3), struct(4, 5)))", "26"}},
	}}
	for i := range funcs {
		funcs[i].Kind, funcs[i].Traits = Generator, Safe|TakesNames
	}
	for i, call := range []string{"(slice(array(4), 2, 1))", "(slice(array(4), 2, 1))", "(slice(array(struct(4)), 2, 1))"} {
		outer := funcs[i]
		outer.Name += "_outer"
		outer.Doc = "is " + funcs[i].Name + ", but gives one row of nulls for an empty or null input."
		outer.Traits |= Outer
		outer.Examples = []Example{{"SELECT count(*) FROM (SELECT " + outer.Name + call + ")", "1"}}
		funcs = append(funcs, outer)
	}
	return append(funcs, Func{
		Name:     "stack",
		Doc:      "deals values into n rows, whose columns are named col0, col1 and so on.",
		Kind:     Generator,
		Params:   []Param{{Name: "n"}, {Name: "values", Variadic: true}},
		Result:   stackResult,
		Lower:    lowerStack,
		Traits:   Safe,
		Examples: []Example{{"SELECT sum(col1) FROM stack(2, 'x', 4, 'y', 5)", "9"}},
	}, jsonTupleFunc())
}

// indexFromZero turns the index that DuckDB gives a lambda into Spark's.
func indexFromZero(i ducksql.Expr) ducksql.Expr { return ducksql.T("($1 - 1)::INTEGER", i) }

func explodedFields(c *Call) []types.Field {
	if m, ok := c.Args[0].Type.(*types.Map); ok {
		return mapEntryFields(m)
	}
	return []types.Field{{Name: "col", Type: arrayArg(c, 0).Elem, Nullable: arrayArg(c, 0).ContainsNull}}
}

func inlineResult(c *Call) (types.Type, error) {
	array, ok := c.Args[0].Type.(*types.Array)
	switch {
	case !ok || !coerce.Is[*types.Struct](array.Elem):
		return nil, c.WrongType(0, `"ARRAY<STRUCT>"`)
	case array.ContainsNull:
		return coerce.AsNullable(array.Elem), nil
	}
	return array.Elem, nil
}

// maxStackRows bounds the rows of stack, each of which is spelled out in the query.
const maxStackRows = 100_000

func stackResult(c *Call) (types.Type, error) {
	if c.Args[0].Type != types.Int {
		return nil, c.WrongType(0, Int.Name)
	}
	value, err := c.Const(0)
	if err != nil {
		return nil, err
	}
	rows, _ := value.(int32)
	if rows < 1 || rows > maxStackRows {
		return nil, c.Mismatch("VALUE_OUT_OF_RANGE", "The number of rows must be from 1 to %d, but is %d.", maxStackRows, rows)
	}
	values := c.Args[1:]
	fields := make([]types.Field, (len(values)+int(rows)-1)/int(rows))
	for i, arg := range values {
		switch column := i % len(fields); {
		case i == column || fields[column].Type == types.Void:
			fields[column] = types.Field{Name: "col" + strconv.Itoa(column), Type: arg.Type, Nullable: true}
		case arg.Type != types.Void && !types.Equal(arg.Type, fields[column].Type):
			return nil, c.Mismatch("STACK_COLUMN_DIFF_TYPES", "Column %d has the type %s, but parameter %d has the type %s.",
				column, Quoted(fields[column].Type), i+1, Quoted(arg.Type))
		}
	}
	for i := range values {
		c.Coerce(i+1, fields[i%len(fields)].Type)
	}
	return types.StructOf(fields...), nil
}

func lowerStack(c *Call) ducksql.Expr {
	n, _ := Known[int32](c, 0)
	fields, values := c.Type.(*types.Struct).Fields, c.AllSQL()[1:]
	rows := make([]ducksql.Expr, n)
	for i := range rows {
		row := make([]ducksql.Expr, len(fields))
		for j, field := range fields {
			row[j] = ducksql.Null(field.Type)
			if len(values) > 0 {
				row[j], values = values[0], values[1:]
			}
		}
		rows[i] = ducksql.Pack(row...)
		if len(row) == 1 {
			rows[i] = row[0]
		}
	}
	return ducksql.F("list_value", rows...)
}

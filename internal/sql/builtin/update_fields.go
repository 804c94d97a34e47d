package builtin

import (
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/types"
)

// fieldUpdateFuncs holds what Column.WithField and Column.DropFields resolve to.
func fieldUpdateFuncs() []Func {
	return []Func{{
		Name:   "update_fields",
		GoName: "-",
		Params: []Param{{Name: "base"}, {Name: "name", Type: String, Const: true}, {Name: "value", Optional: true}},
		Traits: Hidden | Safe,
		Nulls:  NeverNull,
		Result: updateFieldsResult,
		Lower: func(c *Call) ducksql.Expr {
			var fields []ducksql.Expr
			for _, from := range c.State.([]int) {
				if from < 0 {
					fields = append(fields, c.SQL(2))
				} else {
					fields = append(fields, ducksql.Field(c.SQL(0), from))
				}
			}
			return ducksql.When(c.T("$1 IS NOT NULL"), ducksql.Pack(fields...))
		},
		Display: func(_ *Call, args []string) string {
			if len(args) == 2 {
				return "update_fields(" + args[0] + ", dropfield())"
			}
			return "update_fields(" + args[0] + ", WithField(" + args[2] + "))"
		},
	}}
}

// updateFieldsResult leaves in State each field's index in the base, or -1 for the new value.
func updateFieldsResult(c *Call) (types.Type, error) {
	if !coerce.Is[*types.Struct](c.Args[0].Type) {
		return nil, c.WrongType(0, `"STRUCT"`)
	}
	name, _ := Known[string](c, 1)
	var fields []types.Field
	var from []int
	replaced := false
	put := func() {
		if len(c.Args) > 2 {
			fields, from = append(fields, types.Field{Name: name, Type: c.Args[2].Type, Nullable: c.Args[2].Nullable}), append(from, -1)
		}
	}
	for i, f := range c.Args[0].Type.(*types.Struct).Fields {
		if c.Conf.SameName(f.Name, name) {
			replaced = true
			put()
			continue
		}
		fields, from = append(fields, f), append(from, i)
	}
	if !replaced {
		put()
	}
	if len(fields) == 0 {
		return nil, c.Mismatch("CANNOT_DROP_ALL_FIELDS", "A struct needs at least one field.")
	}
	c.State, c.Nullable = from, c.Args[0].Nullable
	return types.StructOf(fields...), nil
}

package vector

import (
	"regexp"
	"strings"

	"github.com/iskra-data/iskra/types"
)

// wordStart finds the second word in pageViews and in HTTPStatus, and none in IDs.
var wordStart = regexp.MustCompile(`([\p{Ll}\d])(\p{Lu})|(\p{Lu})(\p{Lu}(?:\p{Ll}{2}|[^\P{Ll}s]))`)

func (f *goField) field(snakeCase bool) types.Field {
	field := types.Field{Name: f.name, Type: f.Type, Nullable: f.Nullable}
	if snakeCase {
		field.Type = f.SnakeCase()
	}
	if snakeCase && !f.tagged {
		for before := ""; before != field.Name; {
			before, field.Name = field.Name, wordStart.ReplaceAllString(field.Name, "$1${3}_$2$4")
		}
		field.Name = strings.ToLower(field.Name)
	}
	return field
}

// SnakeCase returns Type with the struct fields that have no tag named so.
func (g *GoType) SnakeCase() types.Type {
	switch t := g.Type.(type) {
	case *types.Struct:
		if g.kind == goStruct {
			renamed := new(types.Struct)
			for _, f := range g.fields {
				renamed.Fields = append(renamed.Fields, f.field(true))
			}
			return renamed
		}
	case *types.Array:
		if g.kind == goSlice {
			return &types.Array{Elem: g.elem.SnakeCase(), ContainsNull: t.ContainsNull}
		}
	case *types.Map:
		if g.kind == goMap {
			return &types.Map{Key: g.key.SnakeCase(), Value: g.elem.SnakeCase(), ValueContainsNull: t.ValueContainsNull}
		}
	default:
		return t
	}
	return g.elem.SnakeCase()
}

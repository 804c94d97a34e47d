package transform

import (
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/types"
)

func TestParseSchema(t *testing.T) {
	input := types.StructOf(types.Field{Name: "id", Type: types.Int}, types.Field{Name: "tmp", Type: types.String})
	for text, want := range map[string]string{
		"*, score : double":              "struct<id:int,tmp:string,score:double>",
		"*-TMP":                          "struct<id:int>",
		"*,-tmp":                         "struct<id:int>",
		"a:long,*~tmp,absent":            "struct<a:bigint,id:int>",
		"*+id:long,b:bool-tmp":           "struct<id:bigint,b:boolean>",
		"a:[{b:<str,decimal(10, 2)>}]":   "struct<a:array<struct<b:map<string,decimal(10,2)>>>>",
		"`a-b`:date-`a-b`+c:datetime":    "struct<c:timestamp>",
		"*-absent":                       "no column `absent`",
		"*,id:int":                       "`id` twice",
		"*-id,tmp":                       "no columns",
		"a:integral":                     `"integral" is not a type`,
		"a:decimal(2,5)":                 "a decimal takes",
		"a:int b:int":                    "a comma belongs at character 7",
		"a:[int":                         `"]" belongs`,
		"`a:int":                         "not closed",
		"":                               "a name belongs",
		"a:" + strings.Repeat("[", 9999): "nested more than",
	} {
		schema, err := ParseSchema(text, input, conf.Names{})
		if err == nil && schema.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, %v; want %s", text, schema, err, want)
		}
	}
}

package main

import (
	"cmp"
	"fmt"
	"go/doc/comment"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
)

// wrapper is a function of package fn.
type wrapper struct {
	*builtin.Func
	goName, sqlName string
	distinct        bool
}

var (
	identifier = regexp.MustCompile(`^[a-z]\w*$`)
	// withDistinct lists the aggregates for which Spark's DataFrame API has a distinct form.
	withDistinct = []string{"count", "sum", "listagg", "string_agg"}
	// reordered lists the functions whose arguments have another order in that API than in SQL.
	reordered = []string{"trim", "ltrim", "rtrim"}
	// spellings lists the words that have more capitals than the first.
	spellings = strings.Fields(`AES ASCII CRC32 CSV DT ID JSON LTZ MD5 NTZ SHA SHA1 SHA2 URL UTC UTF8 UUID YM
		EndsWith IfNull ILike LocalTimestamp RLike StartsWith`)
)

func goName(sqlName string) (name string) {
	for word := range strings.SplitSeq(sqlName, "_") {
		if i := slices.IndexFunc(spellings, func(s string) bool { return strings.EqualFold(s, word) }); i >= 0 {
			name += spellings[i]
		} else if word != "" {
			name += strings.ToUpper(word[:1]) + word[1:]
		}
	}
	return name
}

// byHand reports whether f's wrapper is not generated.
func byHand(f *builtin.Func) bool {
	return slices.Contains(reordered, f.Name) ||
		slices.ContainsFunc(f.Params, func(p builtin.Param) bool { return p.Lambda != nil && !optional(p) })
}

func optional(p builtin.Param) bool { return p.Optional || p.Default != nil }

// wrappers returns a wrapper for each of f's names, the main one first.
func wrappers(f *builtin.Func) (all []wrapper) {
	if f.GoName == "-" || f.Has(builtin.Hidden) || byHand(f) {
		return nil
	}
	for _, name := range f.Names() {
		if !identifier.MatchString(name) {
			continue
		}
		w := wrapper{Func: f, goName: goName(name), sqlName: name}
		if len(all) == 0 {
			w.goName = cmp.Or(f.GoName, w.goName)
		} else if slices.ContainsFunc(all, func(other wrapper) bool { return strings.EqualFold(other.goName, w.goName) }) {
			continue
		}
		all = append(all, w)
		if slices.Contains(withDistinct, name) {
			w.goName, w.distinct = w.goName+"Distinct", true
			all = append(all, w)
		}
	}
	return all
}

const columnType = "iskra.Column"

// onColumns lists the functions whose later arguments are nearly always columns too. PySpark takes a string there for
// a column's name, so they take no Go values, which would have another meaning.
var onColumns = strings.Fields(`min_by max_by corr covar_samp covar_pop regr_count regr_avgx regr_avgy regr_sxx regr_syy regr_sxy
	regr_slope regr_intercept regr_r2 array_union array_intersect array_except arrays_overlap map_from_arrays datediff date_diff
	nvl ifnull nvl2 nanvl equal_null find_in_set contains startswith endswith`)

// subjects has the place of the argument that is a column, where that is not the first alone. With none, any may be a Go value.
var subjects = map[string][]int{"date_trunc": {1}, "extract": {1}, "date_part": {1}, "locate": {1}, "position": {1}, "overlay": {0, 1},
	"levenshtein": {0, 1}, "months_between": {0, 1}, "timestampadd": {2}, "timestampdiff": {1, 2}, "convert_timezone": nil,
	"concat_ws": nil, "format_string": nil, "raise_error": nil, "rand": nil, "randn": nil, "uuid": nil, "uniform": nil, "log": nil,
	"power": nil, "pow": nil, "pmod": nil, "atan2": nil, "hypot": nil, "sequence": nil, "make_date": nil, "ntile": nil, "stack": nil,
	"schema_of_json": nil, "schema_of_csv": nil, "schema_of_xml": nil, "array_repeat": nil}

var constTypes = map[*coerce.Want]string{
	builtin.Boolean: "bool", builtin.Int: "int", builtin.Long: "int64", builtin.Double: "float64", builtin.String: "string",
}

// goType is any for a parameter that takes a Column or a Go value. One that repeats stays a Column, so that a slice can be spread.
func (w wrapper) goType(p builtin.Param) string {
	if name, ok := constTypes[p.Type]; ok && p.Const {
		return name
	}
	places, listed := subjects[w.Name]
	if !listed {
		places = []int{0}
	}
	isSubject := slices.ContainsFunc(places, func(i int) bool { return w.Params[i].Name == p.Name })
	if isSubject || p.Variadic || slices.Contains(onColumns, w.Name) {
		return columnType
	}
	return "any"
}

func paramName(p builtin.Param) string {
	first, rest, _ := strings.Cut(p.Name, "_")
	name := strings.ToLower(first[:1]) + first[1:] + goName(rest)
	if name == "map" {
		return "m"
	}
	if token.IsKeyword(name) || slices.Contains([]string{"string", "int", "bool", "then", "lits", "iskra"}, name) {
		name += "Arg"
	}
	return name
}

// split returns the parameters that every call has one argument for, and the others.
func (w wrapper) split() (fixed, rest []builtin.Param) {
	for _, p := range w.Params {
		switch {
		case p.Lambda != nil, p.Name == "ignored":
		case optional(p) || p.Variadic || len(rest) > 0:
			rest = append(rest, p)
		default:
			fixed = append(fixed, p)
		}
	}
	return fixed, rest
}

func (w wrapper) print(code *strings.Builder) {
	fixed, rest := w.split()
	var params, args []string
	for i, p := range fixed {
		name, t := paramName(p), w.goType(p)
		params = append(params, name)
		if i+1 == len(fixed) || w.goType(fixed[i+1]) != t {
			params[i] += " " + t
		}
		if t != columnType {
			name = "Lit(" + name + ")"
		}
		args = append(args, name)
	}
	if len(rest) > 0 {
		name, t := paramName(rest[0]), w.goType(rest[0])
		if len(rest) > 1 {
			name = "optional"
		}
		if slices.ContainsFunc(rest, func(p builtin.Param) bool { return w.goType(p) != t }) {
			t = map[bool]string{true: columnType, false: "any"}[rest[len(rest)-1].Variadic]
		}
		params = append(params, name+" ..."+t)
		if t != columnType {
			name = "lits(" + name + ")"
		}
		if len(rest) == 1 && rest[0].Name == "seed" {
			name = "seeded(" + name + ")"
		}
		if len(args) > 0 {
			name = "then(" + name + ", " + strings.Join(args, ", ") + ")"
		}
		args = []string{name + "..."}
	}
	call := "Call"
	if w.distinct {
		call = "callDistinct"
	}
	printer := comment.Printer{TextPrefix: "// ", TextCodePrefix: "//\t", TextWidth: 100}
	fmt.Fprintf(code, "\n%sfunc %s(%s) iskra.Column {\nreturn %s(%s)\n}\n",
		printer.Text(new(comment.Parser).Parse(w.doc(rest))), w.goName, strings.Join(params, ", "),
		call, strings.Join(append([]string{fmt.Sprintf("%q", w.sqlName)}, args...), ", "))
}

func (w wrapper) doc(rest []builtin.Param) string {
	switch main := wrappers(w.Func)[0]; {
	case w.distinct:
		return fmt.Sprintf("%s is [%s] over the distinct values.", w.goName, strings.TrimSuffix(w.goName, "Distinct"))
	case w.goName != main.goName:
		return fmt.Sprintf("%s is another name for [%s].", w.goName, main.goName)
	}
	doc := w.goName + " " + w.Doc
	if len(rest) > 0 && !rest[0].Variadic {
		doc += " It may also be given " + strings.Join(describeParams(rest), ", then ") + "."
	}
	if w.Has(builtin.TakesIgnoreNulls) {
		doc += " [iskra.Column.IgnoreNulls] makes it skip nulls."
	}
	if w.Has(builtin.TakesWithinGroup) {
		doc += " [iskra.Column.WithinGroup] gives the order."
	}
	if len(w.Examples) > 0 {
		doc += "\n\nIn SQL:\n"
	}
	for _, example := range w.Examples {
		doc += "\n\t" + exampleLine(example)
	}
	return doc
}

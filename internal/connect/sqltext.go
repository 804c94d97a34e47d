package connect

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/interval"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file writes Spark SQL, for what Spark Connect has no message for. QuoteString and plan.QuoteName
// are the only way in which a user's text gets there.

// Spark substitutes ${name} even inside a string.
var stringEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "${", `\u0024{`)

// QuoteString returns a string literal.
func QuoteString(s string) string { return "'" + stringEscapes.Replace(s) + "'" }

// Substitute returns a span of text, with each parameter's value in the place of its marker, and each
// table for which rename gives a name under that name. Spark has no parameters for an expression
// or a view, and none that stands for a list.
func Substitute(text string, span parser.Span, marks []parser.Mark, params plan.Params, rename map[plan.Relation]string) (string, error) {
	var w sqlWriter
	at := span.Start
	for _, mark := range marks {
		if mark.Start < at || mark.End > span.End || mark.Param == nil && rename[mark.Table] == "" {
			continue
		}
		w.WriteString(text[at:mark.Start] + " ")
		if mark.Param != nil {
			w.param(mark, params)
		} else {
			w.WriteString(plan.QuoteName(rename[mark.Table]))
			if named, ok := mark.Table.(*plan.Table); ok && mark.Bare && len(named.Name) == 1 {
				w.WriteString(" AS " + plan.QuoteName(named.Name...))
			}
		}
		w.WriteString(" ")
		at = mark.End
	}
	w.WriteString(text[at:span.End])
	return w.String(), w.err
}

// boundText returns an expression's text with the values of its parameters.
func boundText(x *plan.ExprText) (string, error) {
	outline, err := parser.OutlineExpr(x.Text)
	if errors.Is(err, sparkerr.NotSupported) && x.Params.Named == nil && x.Params.Positional == nil {
		return x.Text, nil
	} else if err != nil {
		return "", err
	}
	return Substitute(x.Text, parser.Span{End: len(x.Text)}, outline.Marks, x.Params, nil)
}

type sqlWriter struct {
	strings.Builder
	err error
}

func (w *sqlWriter) fail(o plan.Origin, err error) {
	if w.err == nil && err != nil {
		w.err = o.Blame(err)
	}
}

// print writes strings as they are, and expressions and lists of them as SQL.
func (w *sqlWriter) print(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case plan.Expr:
			w.expr(part)
		case []plan.Expr:
			for i, e := range part {
				if i > 0 {
					w.WriteString(", ")
				}
				w.expr(e)
			}
		default:
			fmt.Fprint(w, part)
		}
	}
}

func asExprs[E plan.Expr](exprs []E) []plan.Expr {
	return encodeEach(exprs, func(e E) plan.Expr { return e })
}

func (w *sqlWriter) param(mark parser.Mark, params plan.Params) {
	p := mark.Param
	value, name := params.Named[p.Name], ":"+p.Name
	if p.Name == "" {
		value, name = nil, fmt.Sprint("number ", p.Index+1)
		if p.Index < len(params.Positional) {
			value = params.Positional[p.Index]
		}
	}
	if value == nil {
		w.fail(p.Origin, sparkerr.New("UNBOUND_SQL_PARAMETER", "The parameter %s has no value.", name).
			With("name", strings.TrimPrefix(name, ":")))
	} else if elements, elem, isList := listOf(value); !mark.WholeList || !isList {
		w.expr(value)
	} else if len(elements) > 0 {
		w.print(elements)
	} else {
		w.print("SELECT ", &plan.Literal{Type: elem}, " WHERE false")
	}
}

func listOf(value plan.Expr) (elements []plan.Expr, elem types.Type, ok bool) {
	switch v := value.(type) {
	case *plan.Call:
		return v.Args, types.Void, v.Name == "array"
	case *plan.Literal:
		if array, ok := v.Type.(*types.Array); ok && v.Value == nil {
			return []plan.Expr{&plan.Literal{Type: array.Elem}}, array.Elem, true
		} else if ok {
			_, parts := constantParts(array, v.Value)
			return asExprs(parts), array.Elem, true
		}
	default:
	}
	return nil, nil, false
}

// name refuses what Spark would take for a variable, since backticks have no escapes.
func (w *sqlWriter) name(o plan.Origin, parts ...string) {
	if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, "${") }) {
		w.fail(o, sparkerr.Unsupported("a name with ${ in SQL on a cluster"))
	}
	w.WriteString(plan.QuoteName(parts...))
}

func (w *sqlWriter) typeName(o plan.Origin, t types.Type) {
	name := types.SQL(coerce.AsNullable(t))
	if strings.Contains(name, "${") {
		w.name(o, name)
	}
	w.WriteString(name)
}

func (w *sqlWriter) expr(expr plan.Expr) {
	switch x := expr.(type) {
	case *plan.Invalid:
		w.fail(x.Origin, x.Err)
	case *plan.Literal:
		w.literal(x)
	case *plan.Attr:
		w.name(x.Origin, x.Parts...)
	case *plan.Star:
		if x.Target != nil {
			w.name(x.Origin, x.Target...)
			w.print(".")
		}
		w.print("*")
		if x.Except != nil {
			w.print(" EXCEPT (", encodeEach(x.Except, func(parts []string) plan.Expr { return &plan.Attr{Parts: parts} }), ")")
		}
	case *plan.Alias:
		w.expr(x.Input)
	case *plan.Cast:
		if x.Try {
			w.print("TRY_")
		}
		w.print("CAST(", x.Input, " AS ")
		w.typeName(x.Origin, x.Type)
		w.print(")")
	case *plan.Extract:
		w.print("(", x.Base, ")[", x.Key, "]")
	case *plan.SortOrder:
		w.print(x.Input, map[bool]string{true: " DESC"}[x.Descending], " NULLS ",
			map[bool]string{true: "FIRST", false: "LAST"}[x.NullsFirst])
	case *plan.Lambda:
		w.print("(", encodeEach(x.Params, func(name string) plan.Expr { return build.Column(name) }), ") -> ", x.Body)
	case *plan.ExprText:
		text, err := boundText(x)
		w.fail(x.Origin, err)
		w.print("(", text, "\n)")
	case *plan.Call:
		w.call(x)
	default:
		w.fail(expr.Where(),
			sparkerr.Unsupported("the expression %T as a parameter or with WithinGroup on a cluster; make it a column first", expr))
	}
}

func (w *sqlWriter) call(c *plan.Call) {
	w.name(c.Origin, c.Name)
	w.print("(", map[bool]string{true: "DISTINCT "}[c.Distinct], c.Args, ")")
	if c.WithinGroup != nil {
		w.print(" WITHIN GROUP (ORDER BY ", asExprs(c.WithinGroup), ")")
	}
	if c.Filter != nil {
		w.print(" FILTER (WHERE ", c.Filter, ")")
	}
	if c.Nulls == plan.IgnoreNulls {
		w.print(" IGNORE NULLS")
	}
}

func (w *sqlWriter) literal(l *plan.Literal) {
	cast := func(parts ...any) {
		w.print("CAST(")
		w.print(parts...)
		w.print(" AS ")
		w.typeName(l.Origin, l.Type)
		w.print(")")
	}
	switch t := l.Type; v := l.Value.(type) {
	case nil:
		if t == types.Void {
			w.print("NULL")
		} else {
			cast("NULL")
		}
	case string:
		w.print(QuoteString(v))
	case []byte:
		if t == types.Variant {
			function, args := constantParts(t, v)
			cast(function, "(", asExprs(args), ")")
		} else {
			fmt.Fprintf(w, "X'%X'", v)
		}
	case bool:
		w.print(v)
	case int8:
		w.print(v, "Y")
	case int16:
		w.print(v, "S")
	case int32:
		if months, ok := t.(types.YearMonthInterval); ok {
			w.Write(interval.AppendYearMonth(nil, v, months))
		} else if t == types.Date {
			fmt.Fprintf(w, "DATE '%s'", datetime.AppendDate(nil, v))
		} else {
			w.print(v)
		}
	case int64:
		if coerce.Is[types.Time](t) {
			cast("TIME '", string(datetime.AppendTime(nil, v)), "'")
		} else {
			w.long(t, v)
		}
	case float32:
		w.float(float64(v), 32)
	case float64:
		w.float(v, 64)
	case vector.Int128:
		cast(v.Text(t.(types.Decimal).Scale), "BD")
	case vector.Interval:
		w.print("make_interval(0, ", v.Months, ", 0, ", v.Days, ", ",
			v.Micros/3600e6, ", 0, ", vector.Int128From(v.Micros%3600e6).Text(6), "BD)")
	default:
		function, args := constantParts(t, v)
		cast(function, "(", asExprs(args), ")")
	}
}

func (w *sqlWriter) long(t types.Type, v int64) {
	switch t {
	case types.Long:
		w.print(v, "L")
	case types.Timestamp:
		fmt.Fprintf(w, "TIMESTAMP_LTZ '%sZ'", datetime.AppendTimestamp(nil, v, time.UTC))
	case types.TimestampNTZ:
		fmt.Fprintf(w, "TIMESTAMP_NTZ '%s'", datetime.AppendTimestamp(nil, v, time.UTC))
	default:
		w.Write(interval.AppendDayTime(nil, v, t.(types.DayTimeInterval)))
	}
}

// float writes a literal where there is one. Those for the largest numbers are out of Spark's range.
func (w *sqlWriter) float(v float64, bits int) {
	text, kind := strconv.FormatFloat(v, 'E', -1, bits), map[int]string{32: "FLOAT", 64: "DOUBLE"}[bits]
	if math.Abs(v) < 1e38 {
		w.print(text, kind[:1])
	} else {
		w.print("nvl(CAST('", text, "' AS ", kind, "), 0", kind[:1], ")")
	}
}

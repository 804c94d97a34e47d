package parser

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// dump prints a plan without its origins and zero fields.
func dump(v reflect.Value) string {
	switch n := v.Interface().(type) {
	case plan.Origin:
		return ""
	case *plan.Attr:
		return strings.Join(n.Parts, ".")
	case *plan.Literal:
		if d, ok := n.Type.(types.Decimal); ok {
			return n.Value.(vector.Int128).Text(d.Scale) + ":" + d.String()
		}
		return fmt.Sprintf("%v:%v", n.Value, n.Type)
	case types.Type:
		return types.SQL(n)
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return dump(v.Elem())
	case reflect.Slice:
		for _, element := range v.Seq2() {
			parts = append(parts, dump(element))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if value.IsZero() || field.Name == "ByName" && v.Type().Name() == "Call" {
				continue
			}
			if text := dump(value); value.Kind() == reflect.Bool {
				parts = append(parts, field.Name)
			} else if text != "" {
				parts = append(parts, text)
			}
		}
		if name := v.Type().Name(); name != "Node" && name != "Unary" {
			return name + "(" + strings.Join(parts, " ") + ")"
		}
		return strings.Join(parts, " ")
	default:
		return fmt.Sprint(v)
	}
}

func outcome[T any](parsed T, err error) string {
	if e, ok := errors.AsType[*sparkerr.Error](err); ok {
		return string(e.Condition)
	}
	return dump(reflect.ValueOf(parsed))
}

func syntaxCases(t testing.TB) (cases [][2]string) {
	data, err := os.ReadFile("testdata/syntax.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		if want, sql, ok := strings.Cut(strings.TrimSuffix(line, "\n"), "\t"); ok {
			cases = append(cases, [2]string{want, sql})
		}
	}
	return cases
}

func TestAcceptsWhatSparkAccepts(t *testing.T) {
	for _, c := range syntaxCases(t) {
		want, sql := c[0], c[1]
		_, err := Statement(sql)
		// A legacy condition is a number that Spark does not keep stable, so any error will do.
		if (want == "ok") != (err == nil) || err != nil && want[0] != '_' && !errors.Is(err, sparkerr.Condition(want)) {
			t.Errorf("%s\n\twant %s, got %v", sql, want, err)
		}
	}
}

func TestExpressions(t *testing.T) {
	for sql, want := range map[string]string{
		"-2147483648":                     "-2147483648:int",
		"2147483648":                      "2147483648:bigint",
		"9223372036854775808":             "9223372036854775808:decimal(19,0)",
		"00.10":                           "0.10:decimal(2,2)",
		"1.e2bd":                          "100:decimal(3,0)",
		"-1e-2BD":                         "-0.01:decimal(2,2)",
		"1e2":                             "100:double",
		"-128y":                           "-128:tinyint",
		"x'1ff'":                          "[1 255]:binary",
		`'a''b' "c" r'\n'`:                `a'bc\n:string`,
		`'\u0041\101\q\%\ud83d\ude00\t'`:  "AAq\\%😀\t:string",
		"interval 1 year - 2 months":      "10:interval year to month",
		"interval -'1 01' day to hour":    "-90000000000:interval day to hour",
		"interval '1 week 1 millisecond'": "604800001000:interval day to second",
		"`a``b`.c[0].d":                   "Extract(Extract(a`b.c 0:int) d:string)",
		"f(?, :n, ?)":                     "Call(f [Param() Param(n) Param(1)])",
		"COUNT(*) n":                      "Alias(Call(count [1:int]) [n])",
		"(a, b) in (table t)":             "Subquery(2 Table([t]) [a b])",
		"a in ((table t))":                "Call(in [a Subquery(Table([t]))])",
		"a not ilike all ('X')":           "Call(notlikeall [Call(lower [a]) x:string])",
		"try_cast(a as varchar(3))":       "Cast(a STRING Try)",
	} {
		if got := outcome(Expr(sql)); got != want {
			t.Errorf("%s\n\tgot  %s\n\twant %s", sql, got, want)
		}
	}
}

func TestSameMeaning(t *testing.T) {
	for _, pair := range [][2]string{
		{"select a or b and not c = d", "select a or (b and (not (c = d)))"},
		{"select a and b and c and d and e", "select ((a and b) and c) and (d and e)"},
		{"select a | b ^ c & d << e + f * -g < h", "select (a | (b ^ (c & (d << (e + (f * (-g))))))) < h"},
		{"select a - b || c - 1", "select concat(a - b, c) - 1"},
		{"select a = b between c and d and e", "select ((a = b) between c and d) and e"},
		{"select a <> b, a !> b, a is not true, a is distinct from b", "select not a == b, a <= b, not a <=> true, not a <=> b"},
		{"select case a when b then c else d end", "select case when a = b then c else d end"},
		{"select a not like any (b, 'c')", "select not a like b or not a like 'c'"},
		{"select trim(leading a from b), position(a in b), substr(a from 1 for 2)", "select ltrim(a, b), locate(a, b), substring(a, 1, 2)"},
		{"select first(a ignore nulls), extract(day from a)", "select first(a) ignore nulls, extract('day', a)"},
		{"select f() over (rows 1 preceding)", "select f() over (rows between 1 preceding and current row)"},
		{"select 1 order by a, b desc", "select 1 order by a asc nulls first, b desc nulls last"},
		{"table a union table b intersect table c except table d", "(table a union (table b intersect table c)) minus table d"},
		{"select 1 from a, b join c on p", "select 1 from (a join b) join c on p"},
		{"from t select a where b", "select a from t where b"},
		{"select 1 group by a, b with cube", "select 1 group by cube(a, b)"},
		{"select 1 group by grouping sets (cube(a, b), rollup(a, (b, c)))",
			"select 1 group by grouping sets ((a, b), a, b, (), (a, b, c), a, ())"},
		{"select a limit from t offset", "select a as `limit` from t as `offset`"},
		{"select identifier('a.b') from identifier('`t u`')", "select a.b from `t u`"},
	} {
		if a, b := outcome(Statement(pair[0])), outcome(Statement(pair[1])); a != b || !strings.Contains(a, "(") {
			t.Errorf("%s\n\t%s\n%s\n\t%s", pair[0], a, pair[1], b)
		}
	}
}

func TestStatements(t *testing.T) {
	for sql, want := range map[string]string{
		"table a union all table b union all table c":                               "SetOp([Table([a]) Table([b]) Table([c])] All)",
		"from 'a b.csv' t":                                                          "As(Read([a b.csv] Detect) t)",
		"values (a, b x), c":                                                        "Values([[a b] [c]])",
		"from t |> where a |> drop b":                                               "Select(Select(Table([t]) [Star()] a) [Star([[b]])])",
		"create or replace temp view v (a comment 'c') as table t":                  "CreateView(v Table([t]) [a] Replace)",
		"create temporary view v (a int) using CSV options (PATH 'p', Header true)": "CreateView(v Read(csv [p] map[header:true] STRUCT<a: INT>))",
		"cache lazy table v table t":                                                "Cache(Table([t]) v)",
		"uncache table if exists t":                                                 "Uncache(Table([t]) IfExists)",
		"drop view if exists v":                                                     "DropView([v] IfExists)",
		"describe query":                                                            "Describe(Table([query]))",
		"desc function extended <=>":                                                "DescribeFunction(<=> Extended)",
		"explain extended table t":                                                  "Explain(Table([t]) Extended)",
		"set a.b = x=y z ;":                                                         "Set(a.b x=y z)",
		"set `a b`":                                                                 "Set(a b)",
		"reset a.b":                                                                 "Reset(a.b)",
		"set time zone interval -90 minutes":                                        "Set(spark.sql.session.timeZone -01:30)",
	} {
		if got := outcome(Statement(sql)); got != want {
			t.Errorf("%s\n\tgot  %s\n\twant %s", sql, got, want)
		}
	}
}

func TestTypes(t *testing.T) {
	for sql, want := range map[string]string{
		"Map<long, array<dec(5)>>":    "MAP<BIGINT, ARRAY<DECIMAL(5,0)>>",
		"interval day to second":      "INTERVAL DAY TO SECOND",
		"a int not null, `b c`: real": "STRUCT<a: INT NOT NULL, `b c`: FLOAT>",
		"interval int":                "STRUCT<interval: INT>",
		"nothing":                     "UNSUPPORTED_DATATYPE",
		"a nothing":                   "PARSE_SYNTAX_ERROR",
		"struct<a: decimal(39, 0)>":   "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION",
	} {
		if got := outcome(Type(sql)); got != want {
			t.Errorf("%s: got %s, want %s", sql, got, want)
		}
	}
	if got := outcome(Schema("array<int>")); got != "INVALID_SCHEMA.NON_STRUCT_TYPE" {
		t.Errorf("an array as a schema gives %s", got)
	}
}

func TestRefusesByName(t *testing.T) {
	for sql, feature := range map[string]string{
		"from t insert into u select a":          "INSERT",
		"select transform(a) using 'cat' from t": "TRANSFORM",
		"select a collate utf8_lcase from t":     "collations",
		"select * from identifier(:name)":        "IDENTIFIER",
		"select identifier(lower('A'))":          "IDENTIFIER",
	} {
		if _, err := Statement(sql); !errors.Is(err, sparkerr.NotSupported) || !strings.Contains(err.Error(), feature) {
			t.Errorf("%s: got %v, want a refusal of %s", sql, err, feature)
		}
	}
}

func TestErrorShowsItsPlace(t *testing.T) {
	_, err := Statement("select a,\n  'é' + ) from t")
	want := "[PARSE_SYNTAX_ERROR] Syntax error at or near ')': expected an expression. SQLSTATE: 42601\n" +
		"at line 2, column 9:\n    'é' + ) from t\n          ^"
	if err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestLimits(t *testing.T) {
	for _, shape := range [][4]string{
		{"select ", "(", "1", ")"}, {"select ", "f(", "1", ")"}, {"select ", "not ", "a", ""}, {"select ", "- ", "a", ""},
		{"select ", "a[", "1", "]"}, {"select ", "x -> ", "1", ""}, {"select ", "case when a then ", "1", " end"},
		{"select ", "trim(from ", "a", ")"}, {"select a::", "array<", "int", ">"}, {"from ", "(", "t", ")"},
		{"", "select * from (", "select 1", ")"}, {"select ", "(select ", "1", ")"}, {"select ", "cast(", "1", " as int)"},
	} {
		nest := func(n int) string {
			return shape[0] + strings.Repeat(shape[1], n) + shape[2] + strings.Repeat(shape[3], n)
		}
		if _, err := Statement(nest(MaxDepth - 2)); err != nil {
			t.Errorf("%s: %.200v", nest(2), err)
		}
		if _, err := Statement(nest(MaxDepth + 1)); !errors.Is(err, tooComplex) {
			t.Errorf("%s past the limit: %.200v", nest(2), err)
		}
	}
	for sql, want := range map[string]error{
		"select a" + strings.Repeat(" or a = 1", 50_000):                                                       nil,
		"select a in (1" + strings.Repeat(", 1 + 1", 100_000) + ")":                                            nil,
		"select 1" + strings.Repeat(" union all select 1 + 1 from a, b", 20_000):                               nil,
		"select a" + strings.Repeat(" + a", MaxChain):                                                          nil,
		"select a" + strings.Repeat(" + a", MaxChain+1):                                                        tooComplex,
		"from a" + strings.Repeat(" join a", MaxChain+1):                                                       tooComplex,
		"select " + strings.Repeat("case ", 40) + "a" + strings.Repeat(" when 1 then 1 when 2 then 2 end", 40): tooComplex,
		"select 1 group by grouping sets (cube(a" + strings.Repeat(", a", 40) + "))":                           tooComplex,
	} {
		if _, err := Statement(sql); !errors.Is(err, want) {
			t.Errorf("%.40s: got %.200v, want %v", sql, err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		script   string
		want     []string
		complete bool
	}{
		{" -- a;\n", nil, true},
		{"a ';\\';' `;`; ; /* ; /* ; */ */ b -- ;\n; -- c", []string{"a ';\\';' `;`", "b"}, true},
		{"a; b", []string{"a", "b"}, false},
		{"a r'\\'; b ';", []string{`a r'\'`, "b ';"}, false},
		{"a; /* ;", []string{"a", "/* ;"}, false},
	} {
		pieces, complete := Split(c.script)
		same := func(p Piece, want string) bool { return p.Text == want && strings.HasPrefix(c.script[p.Offset:], want) }
		if !slices.EqualFunc(pieces, c.want, same) || complete != c.complete {
			t.Errorf("%q: got %v, %t", c.script, pieces, complete)
		}
	}
}

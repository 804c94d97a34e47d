package csv

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// The expected values are those of Spark 4.1.2's from_csv, to_csv and schema_of_csv.

func options(t *testing.T, pairs ...string) *Options {
	t.Helper()
	values := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		values[pair[0]] = pair[1]
	}
	o, err := ParseOptions(values, conf.Default())
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestSplit(t *testing.T) {
	for escape, cases := range map[string]map[string]string{
		`\`: {
			`"a""b",c,d`: `"a""b"|c|d`, `"a"b,c,d`: `"a"b|c|d`, `"a\"b",c`: `a"b|c`, `"a\\b",c`: `a\b|c`,
			`"a\xb",c`: `a\xb|c`, ` "a,b",c`: ` "a|b"|c`, `"a" ,b`: `a|b`, `"a" x,b`: `"a" x|b`, `a"b,c`: `a"b|c`,
			`"a,b`: `a,b`, `"",,x`: `||x`, `"a""",b`: `a""|b`, `""a,b`: `""a|b`, `"a"",b",c`: `a"|b"|c`,
			`"a\",b`: `a",b`, `"a\\",b`: `a\|b`, `"""",x`: `""|x`, `"a\`: `a`, `"`: `"`, `"a"b\"c,d`: `"a"b\"c|d`,
		},
		`"`: {`"a""b",c,d`: `a"b|c|d`, `"a"b",c`: `"a"b"|c`, `"a""",b`: `a"|b`, `"""",x`: `"|x`, `"a"" ,b",c`: `a" ,b|c`},
	} {
		s := NewSplitter(options(t, "escape", escape))
		for record, want := range cases {
			if got := strings.Join(s.Split(record), "|"); got != want {
				t.Errorf("with the escape %s, %s is split as %s, want %s", escape, record, got, want)
			}
		}
	}
}

func TestSplitPlainAgreesWithStrings(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		record := make([]byte, random.IntN(40))
		for i := range record {
			record[i] = ",-+\xac\x00a"[random.IntN(6)]
		}
		if got := splitPlain(nil, string(record), ','); !slices.Equal(got, strings.Split(string(record), ",")) {
			t.Fatalf("%q is split as %q", record, got)
		}
	}
}

func TestInfer(t *testing.T) {
	for want, columns := range map[string][]string{
		"int":           {"1", "00501", "1|"},
		"bigint":        {"1|3000000000"},
		"double":        {" 1", "1d", "1e2", "NaN", "Inf", "1|2.5", "99999999999999999999|0.5"},
		"decimal(20,0)": {"99999999999999999999", "1|99999999999999999999"},
		"decimal(1,0)":  {"1."},
		"date":          {"2020-01-02"},
		"timestamp":     {"2020-01", "2020-1-2", "2020-01-02T03:04:05Z", "12:30", "2020-01-02 ", "2020-01-02|2020-01-02 03:04"},
		"boolean":       {"true|FALSE"},
		"string":        {"", "1,000", "-", "2020-01-02T", "1|true", "1|2020-01-02"},
	} {
		for _, column := range columns {
			in := NewInferrer(options(t), 1)
			for value := range strings.SplitSeq(column, "|") {
				in.Add([]string{value})
			}
			if got := in.Type(0).String(); got != want {
				t.Errorf("%q is inferred as %s, want %s", column, got, want)
			}
		}
	}
}

func TestDecodeKeepsWhatIsValid(t *testing.T) {
	schema := types.StructOf(types.Field{Name: "n", Type: types.Int}, types.Field{Name: "_corrupt_record", Type: types.String},
		types.Field{Name: "price", Type: types.Decimal{Precision: 8, Scale: 2}})
	o := options(t)
	columns, width, err := Columns(o, schema)
	if err != nil {
		t.Fatal(err)
	}
	price := vector.Int128From(123450)
	for record, want := range map[string][]any{
		`+1,"1,234.5"`: {int32(1), nil, price},
		` 1,1234.5`:    {nil, ` 1,1234.5`, price},
		`1`:            {int32(1), `1`, nil},
		`1,,3`:         {int32(1), `1,,3`, nil},
	} {
		d, batch := NewDecoder(o, columns, width), vector.NewBatch(schema, 1)
		d.Bind(batch.Columns)
		fault := d.Decode(record, 0)
		got := []any{batch.Columns[0].Get(0), batch.Columns[1].Get(0), batch.Columns[2].Get(0)}
		if !slices.Equal(got, want) || (fault == nil) != (want[1] == nil) {
			t.Errorf("%s gives %v and the fault %v, want %v", record, got, fault, want)
		}
	}
}

func TestEncode(t *testing.T) {
	for _, c := range []struct {
		options []string
		values  []any
		want    string
	}{
		{nil, []any{"#a", `a"b`, `a\b`, `a\,b`, "", " a ", nil, "#a", "a\nb"}, `"#a","a\"b",a\b,"a\\,b","",a,,#a,"a` + "\nb\""},
		{[]string{"escapeQuotes", "false"}, []any{`a"b`, nil, "", `"a`}, `a"b,,"","\"a"`},
		{[]string{"quoteAll", "true"}, []any{`a"b`, nil, "", "1"}, `"a\"b","","","1"`},
		{[]string{"escape", `"`, "nullValue", "N,A", "emptyValue", "e"}, []any{`a"b\`, nil, ""}, `"a""b\","N,A",e`},
	} {
		schema := types.StructOf(slices.Repeat([]types.Field{{Type: types.String}}, len(c.values))...)
		batch := vector.NewBatch(schema, 1)
		for i, value := range c.values {
			batch.Columns[i].Set(0, value)
		}
		e, err := NewEncoder(options(t, c.options...), schema)
		if err != nil {
			t.Fatal(err)
		}
		e.Bind(batch.Columns)
		if got := string(e.Append(nil, 0)); got != c.want {
			t.Errorf("with %q: got %s, want %s", c.options, got, c.want)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for name, value := range map[string]string{"sep": "", "quote": "ab", "header": "yes", "mode": "lax", "locale": "de_DE",
		"lineSep": "", "timeZone": "Mars", "unescapedQuoteHandling": "BACK_TO_DELIMITER", "samplingRatio": "half",
		"columnPruning": "1", "inputBufferSize": "1k", "ignoreMissingFiles": "no", "enableDateTimeParsingFallback": "no"} {
		if _, err := ParseOptions(map[string]string{name: value}, conf.Default()); err == nil {
			t.Errorf("%s = %q is accepted", name, value)
		}
	}
}

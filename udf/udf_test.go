//go:build cgo

package udf_test

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

func open(t *testing.T) *iskra.Session {
	s, err := iskra.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	return s
}

// apply calls f on SQL expressions over the ids 0 to 3, and returns the results as text.
func apply(t *testing.T, s *iskra.Session, f iskra.Function, exprs ...string) (string, error) {
	var args []iskra.Column
	for _, expr := range exprs {
		args = append(args, fn.Expr(expr))
	}
	rows, err := iskra.Collect[any](t.Context(), s.Range(0, 4).Select(f.Call(args...)))
	return strings.ReplaceAll(fmt.Sprint(rows), "<nil>", "null"), err
}

func TestResults(t *testing.T) {
	type point struct{ Y, X int }
	const holed = "nullif(id, 1)"
	s := open(t)
	for _, c := range []struct {
		name string
		f    iskra.Function
		args []string
		want string
	}{
		{"null skips the call", udf.Of2(func(a, b int) int {
			return 12 / (a - 1) / b
		}), []string{holed, "nullif(id, 0)"}, "[null null 6 2]"},
		{"pointer sees null", udf.Of1(func(a *int) bool { return a == nil }), []string{holed}, "[false true false false]"},
		{"mixed", udf.Of2(func(a sql.Null[int], b int) string {
			return fmt.Sprint(a.Valid, b)
		}), []string{holed, "nullif(id, 2)"}, "[true 0 false 1 null true 3]"},
		{"null result", udf.Of1(func(a int) sql.Null[int] { return sql.Null[int]{V: a, Valid: a > 1} }), []string{"id"}, "[null null 2 3]"},
		{"bare null", udf.Of1(strings.ToUpper), []string{"NULL"}, "[null null null null]"},
		{"implicit casts", udf.Of3(func(a float64, b int8, c float64) float64 {
			return a + float64(b) + c
		}), []string{"1.5", "id", "7"}, "[8.5 9.5 10.5 11.5]"},
		{"four", udf.Try4(func(a, b, c, d int) (int, error) { return a + b*c - d, nil }), []string{"id", "2", "3", "4"}, "[2 3 4 5]"},
		{"four that cannot fail", udf.Of4(func(a, b, c, d int) string {
			return fmt.Sprint(a, b, c, d)
		}), []string{"nullif(id, 0)", "nullif(id, 1)", "7", "8"}, "[null null 2 2 7 8 3 3 7 8]"},
		{"two that can fail", udf.Try2(func(a, b int) (int, error) { return a - b, nil }), []string{"id", "1"}, "[-1 0 1 2]"},
		{"three that can fail", udf.Try3(func(a, b, c int) (int, error) { return a*b - c, nil }), []string{"id", "2", "1"}, "[-1 1 3 5]"},
		{"three vectors", udf.Vector3(func(a, b, c, out []int) error {
			for i := range out {
				out[i] = a[i]*b[i] - c[i]
			}
			return nil
		}), []string{"id", "2", holed}, "[0 null 2 3]"},
		{"four vectors", udf.Vector4(func(a, b, c, d, out []int) error {
			for i := range out {
				out[i] = a[i]*100 + b[i]*10 + c[i] - d[i]
			}
			return nil
		}), []string{"id", "2", "7", holed}, "[27 null 225 324]"},
		{"struct by name", udf.Of1(func(p point) int {
			return p.X - p.Y
		}), []string{"named_struct('x', id, 'z', '', 'y', 1)"}, "[-1 0 1 2]"},
		{"decimal keeps its digits", udf.Of1(value.Decimal.String), []string{"id * 1.50"}, "[0.00 1.50 3.00 4.50]"},
		{"any", udf.Of1(func(x any) string {
			return fmt.Sprintf("%T", x)
		}), []string{"if(id = 0, NULL, DATE'2024-01-01')"}, "[null value.Date value.Date value.Date]"},
		{"vector skips nulls", udf.Vector2(func(a []int, b []string, out []string) error {
			for i := range out {
				out[i] = fmt.Sprint(a[i], b[i], len(out))
			}
			return nil
		}), []string{holed, "'/'"}, "[0/3 null 2/3 3/3]"},
	} {
		if got, err := apply(t, s, c.f, c.args...); got != c.want || err != nil {
			t.Errorf("%s: got %s, %v, want %s", c.name, got, err, c.want)
		}
	}
}

func fragile(n int) (int, error) {
	if n == 2 {
		return 0, io.ErrUnexpectedEOF
	}
	return n, nil
}

func TestFailures(t *testing.T) {
	s := open(t)
	for _, c := range []struct {
		f        iskra.Function
		arg      string
		is       error
		mentions string
	}{
		{udf.Try1(fragile), "id", io.ErrUnexpectedEOF, "fragile"},
		{udf.Of1(func(n int) int {
			return []int{}[n]
		}).Named("lookup"), "id", sparkerr.Condition("FAILED_EXECUTE_UDF"), "(?s)lookup.*out of range"},
		{udf.Of1(func(int) string { return "\xff" }).Named("garble"), "id", sparkerr.Condition("INVALID_UTF8_STRING"), "garble"},
		{udf.Of1(func(n []int) int {
			return len(n)
		}).Named("size"), "array(1, NULL)", sparkerr.Condition("NOT_NULL_ASSERT_VIOLATION"), "size.*argument 1"},
		{udf.Of1(strings.ToUpper), "array(1)", sparkerr.Condition("DATATYPE_MISMATCH"), "ToUpper"},
		{udf.Try1(fragile), "2.7D", sparkerr.Condition("DATATYPE_MISMATCH"), "fragile"},
		{udf.Of2(strings.Repeat), "'a'", sparkerr.Condition("WRONG_NUM_ARGS"), "Repeat"},
		{udf.Of1(func(chan int) int { return 0 }), "id", sparkerr.Condition("ENCODER_NOT_FOUND"), "chan int"},
		{udf.Of1(func(int) any { return 0 }), "id", sparkerr.Condition("ENCODER_NOT_FOUND"), "interface"},
		{udf.Of1[int, int](nil), "id", sparkerr.Condition("INVALID_PARAMETER_VALUE"), "nil"},
	} {
		if _, err := apply(t, s, c.f, c.arg); !errors.Is(err, c.is) || !regexp.MustCompile(c.mentions).MatchString(err.Error()) {
			t.Errorf("got %v\nwant %v with %q", err, c.is, c.mentions)
		}
	}
}

func TestKeptStringsStayValid(t *testing.T) {
	const n = 20_000
	var kept sync.Map
	keep := udf.Of2(func(id int, text string) bool { kept.Store(id, text); return true }).Nondeterministic()
	df := open(t).Range(0, n).Filter(keep.Call(fn.Col("id"), fn.Expr("repeat(string(id), id % 7)")))
	if _, err := df.Count(t.Context()); err != nil {
		t.Fatal(err)
	}
	for id := range n {
		if got, _ := kept.Load(id); got != strings.Repeat(fmt.Sprint(id), id%7) {
			t.Fatalf("row %d is now %q", id, got)
		}
	}
}

func TestVectorFunctionCannotChangeItsInput(t *testing.T) {
	df := iskra.FromSlice(open(t), []float64{1, 2})
	wipe := udf.Vector1(func(in, _ []float64) error { clear(in); return nil })
	got, err := iskra.Collect[float64](t.Context(), df.Select(wipe.Call(fn.Col("value")).Plus(fn.Col("value"))))
	if !reflect.DeepEqual(got, []float64{1, 2}) {
		t.Errorf("got %v, %v", got, err)
	}
}

func spell(names map[int]string) iskra.Function {
	return udf.Of1(func(n int) string { return names[n] })
}

func TestBindCopiesItsParameter(t *testing.T) {
	s, names := open(t), map[int]string{0: "a", 3: "d"}
	f := udf.Bind(spell)(names)
	clear(names)
	if got, err := apply(t, s, f, "id"); got != "[a   d]" {
		t.Errorf("got %s, %v", got, err)
	}
	if schema, err := s.Range(0, 1).Select(f.Call(fn.Col("id"))).Schema(t.Context()); err != nil || schema.DDL() != "`spell(id)` STRING" {
		t.Errorf("got %v, %v", schema, err)
	}
	type model struct{ Bias, hidden int }
	lossy := udf.Bind(func(m model) iskra.Function { return udf.Of1(func(int) int { return m.hidden }) })
	if _, err := apply(t, s, lossy(model{hidden: 1}), "id"); err == nil || !strings.Contains(err.Error(), "unexported") {
		t.Errorf("got %v", err)
	}
}

//go:build cgo

package files_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
)

func TestUnionsOfReads(t *testing.T) {
	s := open(t)
	dir := folder(t, "a.csv", "x,y\n1,2\n", "b.csv", "x,y\n3,4\n", "swapped.csv", "y,x\n5,6\n", "semi.csv", "x;y\n7;8\n",
		"a.json", `{"x": 1}`, "array.json", "[\n{\"x\": 2}\n]")
	for i, text := range []string{"1 x, 'n' kind, '5' v", "2 x, 'w' kind, 'word' v", "3L x, 'n' kind, '7' v"} {
		must(t, query(t, s, "SELECT "+text).Write().SingleFile().Save(t.Context(), fmt.Sprint(dir, "/", i, ".parquet")))
	}
	p := func(i int) iskra.DataFrame { return s.Read().Parquet(fmt.Sprint(dir, "/", i, ".parquet")) }
	both := func(f func(iskra.DataFrame) iskra.DataFrame) iskra.DataFrame { return f(p(0)).Union(f(p(1))) }
	selecting := func(exprs ...string) iskra.DataFrame {
		return both(func(df iskra.DataFrame) iskra.DataFrame { return df.SelectExpr(exprs...) })
	}
	csv := func(name string) iskra.DataFrame {
		return s.Read().Option("header", true).SchemaDDL("x int, y int").CSV(dir + "/" + name + ".csv")
	}
	shared := selecting("x")
	for name, c := range map[string]struct {
		df    iskra.DataFrame
		scans int
		want  string
	}{
		"order and repeats": {iskra.Union(p(1), p(0), p(1)).SelectExpr("x"), 1, "{2} {1} {2}"},
		"runs":              {iskra.Union(p(0), p(1), p(2), p(1), p(0)).SelectExpr("x"), 3, "{1} {2} {3} {2} {1}"},
		"projections":       {selecting("x + 1 y", "x", "x", "transform(array(1), e -> e + x)"), 1, "{2, 1, 1, [2]} {3, 2, 2, [3]}"},
		"file names":        {selecting("right(input_file_name(), 9)"), 1, "{0.parquet} {1.parquet}"},
		"volatile":          {selecting("rand(1) < 2"), 2, "{true} {true}"},
		"other constants":   {p(0).SelectExpr("0.0D").Union(p(1).SelectExpr("-0.0D")), 2, "{0.0} {-0.0}"},
		"other columns":     {p(0).SelectExpr("kind", "v").Union(p(1).SelectExpr("v", "kind")), 2, "{n, 5} {word, w}"},
		"other filters":     {p(0).FilterExpr("x > 1").Union(p(1).FilterExpr("x > 0")).SelectExpr("x"), 2, "{2}"},
		"limits":            {both(func(df iskra.DataFrame) iskra.DataFrame { return df.Limit(1) }).SelectExpr("x"), 2, "{1} {2}"},
		"guarded cast": {both(func(df iskra.DataFrame) iskra.DataFrame { return df.FilterExpr("kind LIKE '%n%'") }).
			FilterExpr("int(v) > 0").SelectExpr("x"), 1, "{1}"},
		"used twice":     {shared.Union(shared), 2, "{1} {2} {1} {2}"},
		"csv":            {csv("a").Union(csv("b")), 1, "{1, 2} {3, 4}"},
		"other headers":  {csv("a").Union(csv("swapped")), 2, "{1, 2} {5, 6}"},
		"json":           {iskra.Union(s.Load(dir+"/a.json"), s.Load(dir+"/a.json"), s.Load(dir+"/array.json")), 2, "{1} {1} {2}"},
		"other dialects": {s.Load(dir + "/a.csv").Union(s.Load(dir + "/semi.csv")), 2, "{1, 2} {7, 8}"},
	} {
		plan, _ := c.df.Explain(t.Context())
		if got, err := content(t, c.df); err != nil || !strings.HasSuffix(got, " "+c.want) ||
			strings.Count(got, "{") != strings.Count(c.want, "{") || strings.Count(plan, "Scan") != c.scans {
			t.Errorf("%s: got %s (error: %v), want %s from %d scans in\n%s", name, got, err, c.want, c.scans, plan)
		}
	}
}

func TestALongChainOfUnionsIsOneScan(t *testing.T) {
	s, path := open(t), folder(t, "a.txt", "x\n")+"/a.txt"
	df := s.Load(path)
	for range 999 {
		df = df.Union(s.Load(path))
	}
	if plan, err := df.Explain(t.Context()); err != nil || strings.Count(plan, "\n") > 2 || !strings.Contains(plan, "(1000 files)") {
		t.Errorf("got %.500s (error: %v)", plan, err)
	}
	expect(t, df.SelectExpr("count(*) n"), "n:bigint {1000}")
}

func TestPartitionsArePrunedThroughAUnion(t *testing.T) {
	s, dir := open(t), folder(t, "p=1/a.csv", "1", "p=2/a.csv", "2")
	read := func() iskra.DataFrame { return s.Read().SchemaDDL("v int").CSV(dir) }
	df := read().Union(read().SelectExpr("v * 10", "p"))
	expect(t, df.SelectExpr("count(*) n"), "n:bigint {4}")
	must(t, os.Remove(dir+"/p=1/a.csv"))
	expect(t, df.FilterExpr("p = 2 AND v > 0"), "v:int,p:int {2, 2} {20, 2}")
}

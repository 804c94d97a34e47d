//go:build cgo

package files_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
)

func TestFramesFollowTheEnginesWrites(t *testing.T) {
	s, ctx := open(t), t.Context()
	child, err := s.NewSession(ctx)
	must(t, err)
	defer child.Close()
	for _, format := range []string{"parquet", "json"} {
		dir := filepath.Join(t.TempDir(), "t")
		write := func(mode iskra.SaveMode, rows, path string) {
			t.Helper()
			must(t, query(t, s, "SELECT "+rows).Write().Mode(mode).Format(format).Save(ctx, filepath.Join(dir, path)))
		}
		write(iskra.Overwrite, "1L n", "k=1")
		query(t, s, "CREATE OR REPLACE TEMP VIEW v USING "+format+" OPTIONS (path '"+dir+"')")
		frames := []iskra.DataFrame{s.Table("v"), s.Load(dir), child.Read().Format(format).Load(dir + "/k=*")}
		must(t, frames[1].Cache(ctx))
		must(t, frames[2].Cache(ctx))
		check := func(want string) {
			t.Helper()
			for _, df := range frames {
				expect(t, df.SelectExpr("sum(n) n"), "n:bigint {"+want+"}")
			}
		}
		check("1")
		write(iskra.Append, "2L n", "k=2")
		check("3")
		write(iskra.Overwrite, "5L n, 'new' other", "k=1")
		check("7")
		expect(t, s.Table("v"), "n:bigint,k:int {5, 1} {2, 2}")
	}
}

func TestCacheFillsAgainAfterAWrite(t *testing.T) {
	s, path := open(t), filepath.Join(t.TempDir(), "f.csv")
	write := func(n int64) {
		must(t, s.Range(n, n+1).Write().Mode(iskra.Overwrite).SingleFile().Save(t.Context(), path))
	}
	write(1)
	df := s.Load(path).Select(fn.Col("id"), fn.InputFileName().As("file"))
	must(t, df.Cache(t.Context()))
	expect(t, df.SelectExpr("id", "right(file, 5) f"), "id:int,f:string {1, f.csv}")
	write(2)
	expect(t, df.SelectExpr("id"), "id:int {2}")
	must(t, os.Remove(path))
	expect(t, df.SelectExpr("id"), "id:int {2}")
}

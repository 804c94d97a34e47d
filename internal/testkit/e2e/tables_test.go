//go:build cgo

package e2e_test

import (
	"crypto/rand"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
)

func TestWritesToTables(t *testing.T) {
	s, ctx, name := open(t), t.Context(), "t"+rand.Text()
	type row struct{ ID int64 }
	write := func(id int64) iskra.Writer { return s.Range(id, id+1).Write() }
	check(t, write(1).Option("path", t.TempDir()).SaveAsTable(ctx, name))
	wantError(t, write(2).SaveAsTable(ctx, name), "TABLE_OR_VIEW_ALREADY_EXISTS", "")
	check(t, write(3).Mode(iskra.Append).SaveAsTable(ctx, name))
	check(t, write(4).InsertInto(ctx, name))
	wantRows(t, s.Table(name).OrderBy(fn.Col("id")), row{1}, row{3}, row{4})
	check(t, write(5).Mode(iskra.Overwrite).InsertInto(ctx, name))
	wantRows(t, s.Table(name), row{5})

	merge := s.Range(0, 1).As("s").MergeInto(name, fn.Expr("s.id = "+name+".id")).WhenMatchedDelete().WhenNotMatchedInsertAll()
	wantError(t, merge.Merge(ctx), "UNSUPPORTED_FEATURE.TABLE_OPERATION", "MERGE INTO")
	_, err := s.SQL(ctx, "DROP TABLE "+name)
	check(t, err)
}

func TestAClusterTakesNoWarehouse(t *testing.T) {
	_, err := iskra.Open(t.Context(), iskra.Remote("sc://127.0.0.1:1"), iskra.Warehouse(t.TempDir()))
	wantError(t, err, sparkerr.NotSupported, "warehouse")
}

//go:build cgo

package embedded

import (
	"runtime"
	"testing"
	"time"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func TestCheckpointKeepsItsOrderAndGoesWithItsPlan(t *testing.T) {
	e, err := Open(t.Context(), engine.Options{Threads: 4})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	tables := func() int64 {
		conn, err := e.(*session).db.Connect(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		rows, err := conn.Query("SELECT count(*) FROM duckdb_tables()", []types.Type{types.Long}, true)
		if err != nil {
			t.Fatal(err)
		}
		b, err := rows.Next()
		if err != nil {
			t.Fatal(err)
		}
		return b.Columns[0].Get(0).(int64)
	}
	next := int64(500_000)
	stored, err := e.Execute(t.Context(),
		&plan.Checkpoint{Input: &plan.SQL{Text: "SELECT id, NULL AS id FROM range(500000) ORDER BY 1 DESC"}})
	if err != nil {
		t.Fatal(err)
	}
	rows, err := e.Query(t.Context(), stored)
	if err != nil {
		t.Fatal(err)
	}
	if n := tables(); n != 1 {
		t.Errorf("there are %d tables while the checkpoint is read", n)
	}
	for b, err := rows.Next(); b != nil || err != nil; b, err = rows.Next() {
		if err != nil {
			t.Fatal(err)
		}
		for _, id := range vector.Slice[int64](b.Columns[0]) {
			next--
			if id != next {
				t.Fatalf("got %d, want %d", id, next)
			}
		}
	}
	if next != 0 {
		t.Errorf("%d rows are missing", next)
	}
	for deadline := time.Now().Add(time.Minute); tables() > 0; time.Sleep(time.Millisecond) {
		runtime.GC()
		if time.Now().After(deadline) {
			t.Fatal("the table outlives its plan")
		}
	}
}

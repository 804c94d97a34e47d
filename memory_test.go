//go:build cgo

package iskra_test

import (
	"context"
	"errors"
	"iter"
	"strconv"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/udf"
	"github.com/iskra-data/iskra/value"
)

func TestMemoryLimit(t *testing.T) {
	const rows = 200_000
	s, err := iskra.Open(t.Context(), iskra.Remote(""), iskra.Threads(1), iskra.MemoryLimit(96<<20))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	type note struct{ Text string }
	// These are 110 MB, whose rows the functions count.
	notes := s.Range(0, rows).SelectExpr("id % 500 AS key", "0 AS same", "concat(id, repeat('x', 540)) AS text")
	whole := udf.Rows(func(notes []note) []int { return []int{len(notes)} })
	zipped := udf.Zip2(func(_ context.Context, a, _ []note) ([]int, error) { return []int{len(a)}, nil })
	streaming := udf.Stream(func(_ context.Context, notes iter.Seq[note], yield func(int) bool) error {
		n := 0
		for range notes {
			n++
		}
		yield(n)
		return nil
	})
	total := func(df iskra.DataFrame) ([]int64, error) {
		return iskra.Collect[int64](t.Context(), df.ToDF("n").Agg(fn.Sum(fn.Col("n"))))
	}
	// One batch of these is more than the limit, and DuckDB finds that out inside a call from Go.
	wide := s.Range(0, 2048)
	text, list := strings.Repeat("x", 100_000), make([]int64, 12_000)
	texts := udf.Rows(func([]int64) []string { return []string{text} })
	lists := udf.Rows(func([]int64) [][]int64 { return [][]int64{list} })
	byKey, asOne := iskra.PartitionBy("key"), iskra.PartitionBy("same")
	for name, df := range map[string]iskra.DataFrame{
		"one group":        notes.Transform(whole, asOne),
		"one partition":    notes.Transform(whole, iskra.Partitions(1, iskra.Hash)),
		"one zipped group": notes.Transform(zipped, asOne, iskra.Zip(iskra.Inner, notes.Limit(1))),
		"long strings":     wide.Transform(texts, iskra.PartitionBy("id")).ToDF("x").SelectExpr("length(x)"),
		"long arrays":      wide.Transform(lists, iskra.PartitionBy("id")).ToDF("x").SelectExpr("size(x)"),
		"one list":         notes.SelectExpr("size(collect_list(text))"),
		"one Go aggregate": notes.Agg(udf.Aggregate1(func(texts []string) (int, error) { return len(texts), nil }).Call(fn.Col("text"))),
	} {
		if _, err := total(df); !errors.Is(err, sparkerr.Condition("UNABLE_TO_ACQUIRE_MEMORY")) || !strings.Contains(err.Error(), "limit of 96MiB") {
			t.Errorf("%s gives %v, want an error that names the limit", name, err)
		}
	}
	// What failed has to have given its memory back.
	for name, df := range map[string]iskra.DataFrame{
		"small groups":       notes.Transform(whole, byKey),
		"one streamed group": notes.Transform(streaming, asOne),
		"large partitions":   notes.Transform(whole, iskra.Partitions(7, iskra.Even)),
	} {
		if got, err := total(df); err != nil || got[0] != rows {
			t.Errorf("%s gives %v, %v; want %d", name, got, err, rows)
		}
	}
}

func TestTheEnvironmentGivesTheDefaultMemoryLimit(t *testing.T) {
	t.Setenv("ISKRA_MEMORY_LIMIT", "plenty")
	_, err := iskra.Open(t.Context(), iskra.Remote(""))
	wantError(t, err, "INVALID_CONF_VALUE", "ISKRA_MEMORY_LIMIT")
	t.Setenv("ISKRA_MEMORY_LIMIT", "64m")
	oneList := open(t, iskra.Threads(1)).Range(0, 200_000).SelectExpr("size(collect_list(concat(id, repeat('x', 540))))")
	wantError(t, failure[int32](t, oneList), "UNABLE_TO_ACQUIRE_MEMORY", "limit of 64MiB")
}

func TestTooMuchStateForOneGroupIsRefused(t *testing.T) {
	s, err := iskra.Open(t.Context(), iskra.Remote(""))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	columns := make([]string, 5000)
	for i := range columns {
		columns[i] = "kurtosis(id + " + strconv.Itoa(i) + ")"
	}
	_, err = iskra.Collect[value.Row](t.Context(), s.Range(0, 3).SelectExpr(columns...))
	if !errors.Is(err, sparkerr.Condition("NOT_SUPPORTED_BY_ISKRA")) {
		t.Errorf("got %v, want a refusal", err)
	}
}

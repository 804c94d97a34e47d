//go:build cgo

package main

import (
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/value"
)

func TestMain(m *testing.M) {
	iskra.Worker()
	m.Run()
}

func TestReportIsPySparks(t *testing.T) { checkReport(t) }

func TestReportOnACluster(t *testing.T) {
	t.Setenv("SPARK_REMOTE", sparktest.Address(t))
	checkReport(t)
}

// testdata/pyspark.parquet is the same report on the sample, as PySpark 4.1.2 wrote it.
func checkReport(t *testing.T) {
	out := filepath.Join(t.TempDir(), "report.parquet")
	if err := run(io.Discard, []string{"sample", out}); err != nil {
		t.Fatal(err)
	}
	s, err := iskra.Open(t.Context(), iskra.Remote(""))
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	load := func(path string) []value.Row {
		rows, err := iskra.Collect[value.Row](t.Context(), s.Read().Parquet(path).OrderBy(fn.Cols(keys...)...))
		if err != nil {
			t.Fatal(err)
		}
		return rows
	}
	got, want := load(out), load("testdata/pyspark.parquet")
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Fatalf("row %d:\ngot  %v %v\nwant %v %v", i, got[i].Schema, got[i], want[i].Schema, want[i])
		}
	}
}

func TestShowsOneState(t *testing.T) {
	var shown strings.Builder
	if err := run(&shown, nil); err != nil {
		t.Fatal(err)
	}
	// PySpark's report has 15 rows for the state, and the table's frame takes 4 lines.
	if text := shown.String(); strings.Count(text, "|Country 0|Län 0|") != 15 || strings.Count(text, "\n") != 19 {
		t.Errorf("got:\n%s", text)
	}
}

// The expected values are those of Python's urlsplit and unquote.
func TestFunctionsArePythons(t *testing.T) {
	for url, want := range map[string]string{
		"https://a.org/caf%c3%a9/x y?q=/1#top": "/caf%c3%a9/x y",
		"https://a.org":                        "",
		"https://b.org/find?site=a.org":        "/find",
		"a.org/x":                              "a.org/x",
		"https://b.org/":                       "-",
	} {
		if got := pathOnHost("a.org", url); got != want {
			t.Errorf("pathOnHost(%q) = %q, want %q", url, got, want)
		}
	}
	for text, want := range map[string]string{
		"Caf%C3%A9+au%20lait%21": "Café+au lait!",
		"100% %zz %4":            "100% %zz %4",
		"%E2%82x%FF%FF":          "\ufffdx\ufffd\ufffd",
	} {
		if got, err := percentDecode(text); got != want || err != nil {
			t.Errorf("percentDecode(%q) = %q, %v, want %q", text, got, err, want)
		}
	}
}

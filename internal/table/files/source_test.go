//go:build cgo

package files_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/sparkerr"
)

func open(t *testing.T) *iskra.Session {
	t.Helper()
	s, err := iskra.Open(t.Context(), iskra.Threads(3))
	must(t, err)
	t.Cleanup(func() { s.Close() })
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func query(t *testing.T, s *iskra.Session, text string) iskra.DataFrame {
	t.Helper()
	df, err := s.SQL(t.Context(), text)
	must(t, err)
	return df
}

// folder makes a folder of files, given as pairs of name and content.
func folder(t *testing.T, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for pair := range slices.Chunk(files, 2) {
		path := filepath.Join(dir, pair[0])
		must(t, os.MkdirAll(filepath.Dir(path), 0o777))
		must(t, os.WriteFile(path, []byte(pair[1]), 0o666))
	}
	return dir
}

// content returns a frame's schema and rows on one line, such as "a:int {1} {2}".
func content(t *testing.T, df iskra.DataFrame) (string, error) {
	schema, err := df.Schema(t.Context())
	if err != nil {
		return "", err
	}
	rows, err := iskra.Collect[struct{ Text string }](t.Context(), df.SelectExpr("CAST(struct(*) AS STRING) AS text"))
	text := strings.TrimSuffix(strings.TrimPrefix(schema.String(), "struct<"), ">")
	for _, row := range rows {
		text += " " + row.Text
	}
	return text, err
}

func expect(t *testing.T, df iskra.DataFrame, want string) {
	t.Helper()
	if got, err := content(t, df); err != nil || got != want {
		t.Errorf("got  %s (error: %v)\nwant %s", got, err, want)
	}
}

func expectFailure(t *testing.T, df iskra.DataFrame, condition sparkerr.Condition, mentions ...string) {
	t.Helper()
	_, err := content(t, df)
	expectError(t, err, condition, mentions...)
}

func expectError(t *testing.T, err error, condition sparkerr.Condition, mentions ...string) {
	t.Helper()
	if !errors.Is(err, condition) {
		t.Errorf("got the error %v, want %s", err, condition)
		return
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			t.Errorf("%v\ndoes not mention %s", err, text)
		}
	}
}

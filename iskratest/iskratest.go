// Package iskratest compares DataFrames in tests.
//
//	iskratest.Equal(t, report(hits), iskra.FromSlice(s, want), iskratest.Within(1e-9))
//
// The two frames may belong to different sessions, and so to different engines. Both are collected.
package iskratest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/types"
	"github.com/iskra-data/iskra/value"
)

// Option changes what counts as equal.
type Option struct{ apply func(*comparison) }

// InOrder also compares the order of the rows.
func InOrder() Option { return Option{func(c *comparison) { c.ordered = true }} }

// Within lets floats and doubles differ by a share of their size, such as 1e-9.
func Within(share float64) Option { return Option{func(c *comparison) { c.tolerance = share }} }

type comparison struct {
	ordered   bool
	tolerance float64
}

// Equal fails the test with the [Diff] of the two frames, if they have one.
func Equal(t testing.TB, got, want iskra.DataFrame, options ...Option) {
	t.Helper()
	if diff, err := Diff(t.Context(), got, want, options...); err != nil {
		t.Errorf("cannot compare the frames: %v", err)
	} else if diff != "" {
		t.Error(diff)
	}
}

// Diff describes how two frames differ, or returns "" if they do not.
//
// It compares the columns' names and types, but not their nullability, and the rows, each as often
// as it occurs. The order of a map's entries does not count. NaN equals NaN, and -0.0 is not 0.0.
func Diff(ctx context.Context, got, want iskra.DataFrame, options ...Option) (string, error) {
	var c comparison
	for _, option := range options {
		if option.apply != nil {
			option.apply(&c)
		}
	}
	gotSchema, gotRows, err := collect(ctx, got)
	if err != nil {
		return "", fmt.Errorf("got: %w", err)
	}
	wantSchema, wantRows, err := collect(ctx, want)
	if err != nil {
		return "", fmt.Errorf("want: %w", err)
	}
	if g, w := columns(gotSchema), columns(wantSchema); !slices.Equal(g, w) {
		return fmt.Sprintf("the columns differ (- want, + got):\n- %s\n+ %s\n", strings.Join(w, ", "), strings.Join(g, ", ")), nil
	}
	changes := c.changes(gotRows, wantRows)
	if len(changes) == 0 {
		return "", nil
	}
	title := fmt.Sprintf("the rows differ (- want, + got); want has %d and got has %d:\n", len(wantRows), len(gotRows))
	return title + c.table(gotSchema.Names(), changes), nil
}

func collect(ctx context.Context, df iskra.DataFrame) (schema *types.Struct, rows []row, err error) {
	for r, err := range iskra.Rows[value.Row](ctx, df) {
		if err != nil {
			return nil, nil, err
		}
		schema, rows = r.Schema, append(rows, newRow(len(rows)+1, r.Values))
	}
	if schema == nil {
		schema, err = df.Schema(ctx)
	}
	return schema, rows, err
}

func columns(schema *types.Struct) []string {
	described := make([]string, len(schema.Fields))
	for i, f := range schema.Fields {
		described[i] = f.Name + " " + f.Type.String()
	}
	return described
}

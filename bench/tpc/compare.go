//go:build cgo

package main

import (
	"context"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/value"
)

// compare checks that two folders of results have the same rows, in any order.
// Numbers may differ by the tolerance, as a share of the larger or of 1.
func compare(ctx context.Context, dir, otherDir string, tolerance float64) error {
	s, err := iskra.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	queries, empty := 0, 0
	err = eachFile(filepath.Join(dir, "*.parquet"), func(_, path string) error {
		rows, err := load(ctx, s, path)
		if err != nil {
			return err
		}
		others, err := load(ctx, s, filepath.Join(otherDir, filepath.Base(path)))
		if err != nil {
			return err
		}
		queries++
		if len(rows) == 0 {
			empty++
		}
		return sameRows(rows, others, tolerance)
	})
	if err == nil {
		fmt.Printf("%d results agree, %d of them empty\n", queries, empty)
	}
	return err
}

func load(ctx context.Context, s *iskra.Session, path string) ([][]string, error) {
	var rows [][]string
	for row, err := range iskra.Rows[value.Row](ctx, s.Read().Parquet(path)) {
		if err != nil {
			return nil, err
		}
		cells := make([]string, len(row.Values))
		for i, cell := range row.Values {
			cells[i] = fmt.Sprint(cell)
		}
		rows = append(rows, cells)
	}
	slices.SortFunc(rows, slices.Compare)
	return rows, nil
}

func sameRows(rows, others [][]string, tolerance float64) error {
	if len(rows) != len(others) {
		return fmt.Errorf("%d rows against %d", len(rows), len(others))
	}
	sameCell := func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= tolerance*max(1, math.Abs(x), math.Abs(y))
	}
	for _, row := range rows {
		i := slices.IndexFunc(others, func(other []string) bool { return slices.EqualFunc(row, other, sameCell) })
		if i < 0 {
			return fmt.Errorf("the row %q is missing; the nearest is %q", row, others[0])
		}
		others[i], others = others[0], others[1:]
	}
	return nil
}

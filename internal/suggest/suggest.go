// Package suggest finds the names that a misspelt one is most like.
package suggest

import (
	"cmp"
	"slices"
	"strings"
)

// Closest returns up to n of the names, with the one most like name first. Letter case does not count.
func Closest(name string, names []string, n int) []string {
	distances := map[string]int{}
	for _, other := range names {
		distances[other] = editDistance(strings.ToLower(name), strings.ToLower(other))
	}
	sorted := slices.Clone(names)
	slices.SortStableFunc(sorted, func(a, b string) int { return cmp.Compare(distances[a], distances[b]) })
	return sorted[:min(n, len(sorted))]
}

func editDistance(a, b string) int {
	const longest = 100 // a suggestion is not worth quadratic time
	a, b = a[:min(len(a), longest)], b[:min(len(b), longest)]
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

//go:build unix

package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
)

func (r *results) median(row, peer string) float64 { return median(r.seconds[[2]string{row, peer}]) }

// ratio returns iskra's time as a multiple of the fastest other peer's, or NaN if either is missing.
func (r *results) ratio(row string) float64 {
	best := math.NaN()
	for _, peer := range r.peers {
		if seconds := r.median(row, peer); peer != "iskra" && (math.IsNaN(best) || seconds < best) {
			best = seconds
		}
	}
	return r.median(row, "iskra") / best
}

func (r *results) putWorstFirst() {
	slices.SortStableFunc(r.rows, func(a, b string) int { return cmp.Compare(r.ratio(b), r.ratio(a)) })
}

// summary compares iskra with one peer, over the rows that both have.
func (r *results) summary(peer string) string {
	const loss = 1.15
	var logs, count float64
	var losses []string
	for _, row := range r.rows {
		ratio := r.median(row, "iskra") / r.median(row, peer)
		if !math.IsNaN(ratio) {
			logs, count = logs+math.Log(ratio), count+1
		}
		if ratio > loss {
			losses = append(losses, fmt.Sprintf("%s %.2f", row, ratio))
		}
	}
	return fmt.Sprintf("iskra ÷ %s: the geometric mean of %.0f jobs is %.2f, and %d are over %.2f: %s\n",
		peer, count, math.Exp(logs/count), len(losses), loss, strings.Join(losses, ", "))
}

func cell(format string, value float64) string {
	if math.IsNaN(value) {
		return ""
	}
	return fmt.Sprintf(format, value)
}

// addTotal adds a row with the sum of each peer's medians.
func (r *results) addTotal() {
	rows := r.rows
	for _, peer := range r.peers {
		var total float64
		for _, row := range rows {
			total += r.median(row, peer)
		}
		r.add("total", peer, total)
	}
}

// print shows each peer's seconds, and iskra's as a multiple of the fastest other peer's.
func (r *results) print() error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "seconds\t%s\tiskra ÷ fastest other\n", strings.Join(r.peers, "\t"))
	for _, row := range r.rows {
		cells := []string{row}
		for _, peer := range r.peers {
			cells = append(cells, cell("%.3f", r.median(row, peer)))
		}
		fmt.Fprintln(w, strings.Join(append(cells, cell("%.2f", r.ratio(row))), "\t"))
	}
	if len(r.megabytes) > 0 {
		cells := []string{"peak MB"}
		for _, peer := range r.peers {
			cells = append(cells, cell("%.0f", median(r.megabytes[peer])))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t")+"\t")
	}
	fmt.Fprint(w, strings.Join(r.notes, ""))
	return w.Flush()
}

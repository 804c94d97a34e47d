//go:build unix

package main

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestChart(t *testing.T) {
	parsed := func(output string) *results {
		r := &results{seconds: map[[2]string][]float64{}}
		if err := r.parse(output); err != nil {
			t.Fatal(err)
		}
		return r
	}
	b := &bench{runs: 3, scale: "1", kept: map[string]*results{}}
	path := filepath.Join(t.ArtifactDir(), "chart.svg")
	if b.writeChart(path) == nil {
		t.Error("drew a chart of no results")
	}
	b.kept["web"] = parsed("iskra whole process 1\niskra whole process 9\niskra whole " +
		"process 2\nduckdb whole process 4\npolars whole process 8\npyspark whole process 100")
	b.kept["tpch"] = parsed("iskra total 3\nduckdb total 2")
	b.kept["40000000 cached rows"] = parsed(
		"iskra cdf row-udf 0.2\niskra cdf vector-udf 0.1\niskra subtract-mean grouped 0.5\npolars subtract-mean grouped 1")
	if err := b.writeChart(path); err != nil {
		t.Fatal(err)
	}
	type shown struct {
		Texts []string `xml:"text"`
		Rect  struct {
			Width int `xml:"width,attr"`
		} `xml:"rect"`
	}
	var svg struct {
		Bars []shown `xml:"g>g"`
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = xml.Unmarshal(text, &svg)
	}
	if err != nil {
		t.Fatal(err)
	}
	var times []string
	var widths []int
	for _, bar := range svg.Bars {
		times, widths = append(times, bar.Texts[1]), append(widths, bar.Rect.Width)
	}
	if want := []string{"2.00 s", "4.00 s", "8.00 s", "100.00 s", "3.00 s",
		"2.00 s", "0.20 s", "0.10 s", "0.50 s", "1.00 s"}; !slices.Equal(times, want) {
		t.Errorf("the times are %q, want %q", times, want)
	}
	if want := []int{45, 90, 180, longestBar, 180, 120, 180, 90, 90, 180}; !slices.Equal(widths, want) {
		t.Errorf("the lengths are %v, want %v", widths, want)
	}
}

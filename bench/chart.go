//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"html/template"
	"os"
	"runtime"
	"slices"
)

// A panel is one workload in the chart. It reads the results that are kept under its key.
type panel struct {
	title, key string
	bars       []bar
}

// A bar is one peer's time for a row of the results.
type bar struct{ label, peer, row string }

func (b *bench) panels() []panel {
	const cached = "40000000 cached rows"
	return []panel{
		{"Web report, CSV to Parquet, whole process", "web", []bar{
			{"iskra, Go functions", "iskra", wholeProcess},
			{"DuckDB, hand-tuned", "duckdb", wholeProcess},
			{"Polars, hand-tuned", "polars", wholeProcess},
			{"PySpark, one run", "pyspark", wholeProcess},
		}},
		{"TPC-H queries at scale " + b.scale + ", from Parquet", "tpch", []bar{
			{"iskra", "iskra", "total"},
			{"DuckDB 2.0", "duckdb", "total"},
		}},
		{"Normal CDF, 40M rows", cached, []bar{
			{"iskra, row function", "iskra", "cdf row-udf"},
			{"iskra, vector function", "iskra", "cdf vector-udf"},
			{"Polars, vector function", "polars", "cdf vector-udf"},
		}},
		{"Subtract each group's mean, 40M rows", cached, []bar{
			{"iskra, Transform", "iskra", "subtract-mean grouped"},
			{"Polars, map_groups", "polars", "subtract-mean grouped"},
		}},
	}
}

// The chart's measures, in pixels. Panels stand two abreast.
const (
	panelWidth, panelHeight = 440, 140
	barStep, longestBar     = 24, 200
	// A bar past this multiple of its panel's shortest is cut, so that the others can be told apart.
	cutAbove = 8
)

type drawnPanel struct {
	Title string
	X, Y  int
	Bars  []drawnBar
}

type drawnBar struct {
	Label, Time string
	Y, Length   int
	Own, Cut    bool
}

// draw returns the bars that r has times for.
func (p panel) draw(r *results) (drawn []drawnBar) {
	if r == nil {
		return nil
	}
	var seconds []float64
	for _, bar := range p.bars {
		if times := r.seconds[[2]string{bar.row, bar.peer}]; times != nil {
			seconds = append(seconds, median(times))
			drawn = append(drawn, drawnBar{Label: bar.label, Y: len(drawn) * barStep, Own: bar.peer == "iskra"})
		}
	}
	var scale float64
	for i, s := range seconds {
		drawn[i].Cut = s > cutAbove*slices.Min(seconds)
		if !drawn[i].Cut {
			scale = max(scale, s)
		}
	}
	for i, s := range seconds {
		drawn[i].Time = fmt.Sprintf("%.2f s", s)
		drawn[i].Length = int(0.9 * longestBar * s / scale)
		if drawn[i].Cut {
			drawn[i].Length = longestBar
		}
	}
	return drawn
}

// writeChart draws the workloads that have run, as an SVG file.
func (b *bench) writeChart(path string) error {
	var panels []drawnPanel
	for _, p := range b.panels() {
		if bars := p.draw(b.kept[p.key]); bars != nil {
			panels = append(panels, drawnPanel{p.title, len(panels) % 2 * panelWidth, len(panels) / 2 * panelHeight, bars})
		} else {
			fmt.Printf("The chart leaves out %q, which did not run.\n", p.title)
		}
	}
	if panels == nil {
		return errors.New("the chart needs one of the workloads web, udf and tpch")
	}
	var svg bytes.Buffer
	footer := (len(panels)+1)/2*panelHeight + 4
	err := chart.Execute(&svg, map[string]any{
		"Panels": panels, "Width": 2 * panelWidth, "Height": footer + 18, "Footer": footer,
		"Runs": b.runs, "Cores": runtime.GOMAXPROCS(0),
	})
	if err != nil {
		return err
	}
	return os.WriteFile(path, svg.Bytes(), 0o666)
}

// The chart paints its own background, since a page's theme need not be the system's, which is all that an image sees.
var chart = template.Must(template.New("").
	Parse(`<svg xmlns="http://www.w3.org/2000/svg" width="{{.Width}}" height="{{.Height}}" viewBox="0 0 {{.Width}} {{.Height}}" role="img">
<title>Seconds that iskra and its peers take</title>
<style>
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: 600 }
.note { font-size: 11px; fill: #59636e }
.page { fill: #ffffff }
.own { fill: #e8590c }
.peer { fill: #8c959f }
@media (prefers-color-scheme: dark) { text { fill: #e6edf3 } .note { fill: #9198a1 } .page { fill: #0d1117 } }
</style>
<rect class="page" width="100%" height="100%" rx="6"/>
{{- range .Panels}}
<g transform="translate({{.X}} {{.Y}})">
<text class="title" x="16" y="28">{{.Title}}</text>
{{- range .Bars}}
<g transform="translate(172 {{.Y}})">
<text x="-156" y="53">{{.Label}}</text>
<rect class="{{if .Own}}own{{else}}peer{{end}}" y="40" width="{{.Length}}" height="17" rx="2"/>
{{- if .Cut}}
<path class="page" d="M184 39h5l-6 19h-5z"/>
{{- end}}
<text x="{{.Length}}" dx="6" y="53">{{.Time}}</text>
</g>
{{- end}}
</g>
{{- end}}
<text class="note" x="16" y="{{.Footer}}">Shorter is better. Medians of {{.Runs}} runs on {{.Cores}} cores; each panel has its own scale. The TPC-H times are not comparable to official TPC results.</text>
</svg>
`))

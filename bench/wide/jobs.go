//go:build cgo

package main

import (
	"embed"
	"io/fs"
	"strings"
)

// Each file holds jobs with blank lines between them:
//
//	-- the name, which ends in ~ if the engines' answers are only about the same
//	Spark's statements, of which the last gives one number or writes files in {out}
//	-- DuckDB
//	DuckDB's statement, if it differs
//
// DuckDB has nothing like the jobs in spark.sql, whose peer is Spark.
//
//go:embed jobs/*.sql
var jobFiles embed.FS

type job struct {
	name, spark, duckDB string
	approximate         bool
}

func (j job) writes() bool { return strings.Contains(j.spark, "{out}") }

func allJobs() (jobs []job) {
	for _, file := range must(fs.Glob(jobFiles, "jobs/*.sql")) {
		for text := range strings.SplitSeq(string(must(jobFiles.ReadFile(file))), "\n\n") {
			var j job
			title, statements, _ := strings.Cut(strings.TrimPrefix(text, "-- "), "\n")
			j.name, j.approximate = strings.CutSuffix(title, " ~")
			var differs bool
			if j.spark, j.duckDB, differs = strings.Cut(statements, "-- DuckDB\n"); !differs && file != "jobs/spark.sql" {
				j.duckDB = j.spark
			}
			jobs = append(jobs, j)
		}
	}
	return jobs
}

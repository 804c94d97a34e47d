//go:build cgo

// Command wide times short jobs of many kinds on iskra and on plain DuckDB. It prints the peer, the job, the seconds and an answer.
//
//	wide generate ROWS DIR    writes the tables and files
//	wide jobs DIR [PATTERN]   runs the jobs in jobs/, or those whose names match
//	wide ways DIR             times the ways in which rows enter and leave a Go program
//	wide formats DIR ISKRA    times the output formats of the command
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"
	"strconv"
	"time"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](result T, err error) T {
	check(err)
	return result
}

func main() {
	only := flag.String("only", "", "run only this `peer`, as for a profile")
	repeat := flag.Int("repeat", 1, "run each job so many `times`")
	profile := flag.String("cpuprofile", "", "write a profile of the Go code to this `file`")
	flag.Parse()
	if flag.Arg(0) == "generate" {
		generate(must(strconv.Atoi(flag.Arg(1))), flag.Arg(2))
		return
	}
	if !slices.Contains([]string{"jobs", "ways", "formats"}, flag.Arg(0)) {
		log.Fatal("usage: wide generate ROWS DIR | jobs DIR [PATTERN] | ways DIR | formats DIR ISKRA")
	}
	e := open(context.Background(), flag.Arg(1))
	defer e.close()
	peers := []peer{{"iskra", e.onIskra}, {"duckdb", e.onDuckDB}}
	peers = slices.DeleteFunc(peers, func(p peer) bool { return *only != "" && p.name != *only })
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	switch flag.Arg(0) {
	case "ways":
		e.timeWays()
		return
	case "formats":
		e.timeFormats(flag.Arg(2))
		return
	}
	chosen := must(regexp.Compile(flag.Arg(2)))
	for _, j := range allJobs() {
		for n := 0; n < *repeat && chosen.MatchString(j.name); n++ {
			e.race(j, peers)
		}
	}
}

type peer struct {
	name string
	run  func(job) float64
}

// race runs a job on each peer, in random order, so that going first favours neither.
func (e *engines) race(j job, peers []peer) {
	lines := make([]string, len(peers))
	for _, i := range rand.Perm(len(peers)) {
		if j.duckDB == "" && peers[i].name == "duckdb" {
			continue
		}
		log.SetPrefix(j.name + " on " + peers[i].name + ": ")
		start := time.Now()
		answer := peers[i].run(j)
		seconds := time.Since(start).Seconds()
		if j.writes() {
			answer = e.takeWritten()
		}
		sign := "="
		if j.approximate {
			sign = "~"
		}
		lines[i] = fmt.Sprintf("%s %s %.5f %s%v\n", peers[i].name, j.name, seconds, sign, answer)
	}
	for _, line := range lines {
		fmt.Print(line)
	}
}

//go:build unix

// Command bench runs iskra and its peers side by side, checks that their answers agree, and prints
// the medians of fresh runs. See docs/benchmarks.md.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

type workload struct {
	name string
	run  func(*bench) error
}

var workloads = []workload{
	{"wide", wide},
	{"ways", waysInAndOut},
	{"web", webReport},
	{"web10", largeWebReport},
	{"pyspark", pySparkPrograms},
	{"cdf", rowFunction},
	{"udf", userFunctions},
	{"udf200", largeUserFunctions},
	{"manyfiles", manyFiles},
	{"lake", lakeTables},
	{"database", databaseTables},
	{"asof", asOfJoin},
	{"startup", startUp},
	{"tpch", tpc("tpch")},
	{"tpcds", tpc("tpcds")},
	{"service", service},
	{"cluster", onCluster},
}

type bench struct {
	runs     int
	data     string
	python   string
	spark    bool
	sessions int
	scale    string
	postgres string
	// clusterRows is the size of the cluster workload.
	clusterRows int
	// root is the module's folder, and scratch one that goes at the end.
	root, scratch string
	// kept holds results for the chart.
	kept map[string]*results
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	b := bench{kept: map[string]*results{}}
	flag.IntVar(&b.runs, "runs", 5, "fresh runs of each peer")
	flag.StringVar(&b.data, "data", filepath.Join(cache, "iskra-bench"), "the `folder` that keeps generated inputs")
	flag.StringVar(&b.python, "python", "python3", "a Python `program` with the packages in bench/peers/environment.yml")
	flag.BoolVar(&b.spark, "spark", false, "also run PySpark, once, which takes minutes")
	flag.IntVar(&b.sessions, "sessions", 500_000, "visits in the web report's input")
	flag.StringVar(&b.scale, "scale", "1", "scale factor of TPC-H and TPC-DS")
	flag.IntVar(&b.clusterRows, "cluster-rows", 10_000_000, "rows in the cluster workload")
	flag.StringVar(&b.postgres, "postgres", "",
		"the JDBC `URL`, with user and password, of a database in which to make the table iskra_bench")
	chart := flag.String("chart", "", "draw the results of web, udf and tpch in this SVG `file`")
	flag.Parse()
	chosen := workloads
	if flag.NArg() > 0 {
		chosen = nil
	}
	for _, name := range flag.Args() {
		i := slices.IndexFunc(workloads, func(w workload) bool { return w.name == name })
		if i < 0 {
			return fmt.Errorf("there is no workload named %q", name)
		}
		chosen = append(chosen, workloads[i])
	}
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return err
	}
	b.root = filepath.Dir(strings.TrimSpace(string(module)))
	if b.scratch, err = os.MkdirTemp("", "iskra-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	fmt.Printf("%d cores, medians of %d fresh runs\n", runtime.GOMAXPROCS(0), b.runs)
	for _, w := range chosen {
		fmt.Printf("\n== %s ==\n", w.name)
		if err := w.run(&b); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	if *chart != "" {
		return b.writeChart(*chart)
	}
	return nil
}

// build compiles one of the module's programs, and returns its path.
func (b *bench) build(pkg string) (string, error) {
	program := filepath.Join(b.scratch, "bin", filepath.Base(pkg))
	_, err := execute("go", "build", "-C", b.root, "-o", program, pkg)
	return program, err
}

// script returns the command for one of the Python peers.
func (b *bench) script(name string, args ...string) []string {
	return append([]string{b.python, filepath.Join(b.root, "bench", "peers", name)}, args...)
}

// input returns the folder of a generated input, and makes it if it is not there.
func (b *bench) input(name string, generator func(dir string) []string) (string, error) {
	dir := filepath.Join(b.data, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if _, err := execute(generator(dir + ".partial")...); err != nil {
		return "", err
	}
	return dir, os.Rename(dir+".partial", dir)
}

//go:build unix

package main

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"
)

// outcome is one run of a process.
type outcome struct {
	seconds, megabytes float64
	output             string
}

func execute(command ...string) (outcome, error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Env = append(os.Environ(), "TZ=UTC", "SPARK_LOCAL_IP=127.0.0.1", "SPARK_LOCAL_HOSTNAME=localhost", "AWS_EC2_METADATA_DISABLED=true")
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return outcome{}, fmt.Errorf("%s: %w\n%s%s", strings.Join(command, " "), err, &stdout, &stderr)
	}
	peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024
	}
	return outcome{time.Since(start).Seconds(), peak / 1e6, stdout.String()}, nil
}

// peer is a command to measure. One that is slow runs only once.
type peer struct {
	name    string
	command []string
	slow    bool
}

// results holds the measurements of a workload, with rows and peers in the order first seen.
type results struct {
	rows, peers []string
	seconds     map[[2]string][]float64
	answers     map[string]float64
	megabytes   map[string][]float64
	notes       []string
}

const wholeProcess = "whole process"

// race runs the peers in turns, so that a slow moment of the machine falls on all of them.
//
// With timed, the processes time themselves, and print lines of "peer row… seconds [=answer]".
// The answers to one row have to agree. A line that starts with # is a note.
func (b *bench) race(timed bool, peers ...peer) (*results, error) {
	r := &results{seconds: map[[2]string][]float64{}, answers: map[string]float64{}, megabytes: map[string][]float64{}}
	for round := range b.runs {
		for _, p := range peers {
			if p.slow && round > 0 {
				continue
			}
			run, err := execute(p.command...)
			if err != nil {
				return nil, err
			}
			// PySpark's own process is the smaller part of it, so its memory would mislead.
			if !p.slow {
				r.megabytes[p.name] = append(r.megabytes[p.name], run.megabytes)
			}
			if !timed {
				r.add(wholeProcess, p.name, run.seconds)
			} else if err := r.parse(run.output); err != nil {
				return nil, err
			}
		}
	}
	return r, nil
}

func (r *results) add(row, peer string, seconds float64) {
	if !slices.Contains(r.rows, row) {
		r.rows = append(r.rows, row)
	}
	if !slices.Contains(r.peers, peer) {
		r.peers = append(r.peers, peer)
	}
	r.seconds[[2]string{row, peer}] = append(r.seconds[[2]string{row, peer}], seconds)
}

func (r *results) parse(output string) error {
	r.notes = nil
	for line := range strings.Lines(output) {
		if note, ok := strings.CutPrefix(line, "# "); ok {
			r.notes = append(r.notes, note)
			continue
		}
		line, answer, answered := strings.Cut(strings.TrimSpace(line), " =")
		fields := strings.Fields(line)
		if len(fields) < 3 {
			return fmt.Errorf("cannot read the line %q", line)
		}
		row := strings.Join(fields[1:len(fields)-1], " ")
		seconds, err := strconv.ParseFloat(fields[len(fields)-1], 64)
		if err != nil {
			return err
		}
		r.add(row, fields[0], seconds)
		if answered {
			if err := r.check(row, fields[0], answer); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *results) check(row, peer, text string) error {
	answer, err := strconv.ParseFloat(text, 64)
	if first, ok := r.answers[row]; !ok {
		r.answers[row] = answer
	} else if !(math.Abs(answer-first) <= 1e-9*max(1, math.Abs(first))) {
		return fmt.Errorf("%s gives %v for %s, and another run gave %v", peer, answer, row, first)
	}
	return err
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// addTotal adds a row with the sum of each peer's medians.
func (r *results) addTotal() {
	rows := r.rows
	for _, peer := range r.peers {
		var total float64
		for _, row := range rows {
			total += median(r.seconds[[2]string{row, peer}])
		}
		r.add("total", peer, total)
	}
}

// print shows each peer's seconds, and iskra's as a multiple of the fastest other peer's.
func (r *results) print() error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "seconds\t%s\tiskra ÷ fastest other\n", strings.Join(r.peers, "\t"))
	for _, row := range r.rows {
		cells, own, best := []string{row}, math.NaN(), math.Inf(1)
		for _, peer := range r.peers {
			times := r.seconds[[2]string{row, peer}]
			cells = append(cells, "")
			if times == nil {
				continue
			}
			cells[len(cells)-1] = fmt.Sprintf("%.3f", median(times))
			if peer == "iskra" {
				own = median(times)
			} else {
				best = min(best, median(times))
			}
		}
		cells = append(cells, "")
		if own/best > 0 {
			cells[len(cells)-1] = fmt.Sprintf("%.2f", own/best)
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	fmt.Fprint(w, "peak MB")
	for _, peer := range r.peers {
		fmt.Fprint(w, "\t")
		if r.megabytes[peer] != nil {
			fmt.Fprintf(w, "%.0f", median(r.megabytes[peer]))
		}
	}
	fmt.Fprint(w, "\t\n", strings.Join(r.notes, ""))
	return w.Flush()
}

// agree runs a command that fails if two answers differ, and shows what it says.
func agree(what string, command ...string) error {
	run, err := execute(command...)
	if err == nil {
		fmt.Printf("%s: %s", what, run.output)
	}
	return err
}

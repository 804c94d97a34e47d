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
// The answers to one row have to agree, or with ~ for =, come within a tenth. A line that starts with # is a note.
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
		mark, tolerance := " =", 1e-9
		if strings.Contains(line, " ~") {
			mark, tolerance = " ~", 0.1
		}
		line, answer, answered := strings.Cut(strings.TrimSpace(line), mark)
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
			if err := r.check(row, fields[0], answer, tolerance); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *results) check(row, peer, text string, tolerance float64) error {
	answer, err := strconv.ParseFloat(text, 64)
	if first, ok := r.answers[row]; !ok {
		r.answers[row] = answer
	} else if !(math.Abs(answer-first) <= tolerance*max(1, math.Abs(first))) {
		return fmt.Errorf("%s gives %v for %s, and another run gave %v", peer, answer, row, first)
	}
	return err
}

// median is NaN for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// agree runs a command that fails if two answers differ, and shows what it says.
func agree(what string, command ...string) error {
	run, err := execute(command...)
	if err == nil {
		fmt.Printf("%s: %s", what, run.output)
	}
	return err
}

//go:build linux

package worker_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/fn"
	"github.com/iskra-data/iskra/internal/testkit/sparktest"
	"github.com/iskra-data/iskra/udf"
)

// ancestors returns pid, its parent and so on, or nothing if it has exited.
func ancestors(pid int) (line []int) {
	for pid > 0 {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) < 2 || fields[0] == "Z" {
			break
		}
		line = append(line, pid)
		pid, _ = strconv.Atoi(fields[1])
	}
	return line
}

// place is where a function ran, as process IDs.
type place struct{ Worker, Executor int }

func here() place {
	for _, pid := range ancestors(os.Getpid()) {
		if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); bytes.Contains(command,
			[]byte("CoarseGrainedExecutorBackend")) {
			return place{os.Getpid(), pid}
		}
	}
	return place{Worker: os.Getpid()}
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

var located = udf.Map(func(number) place { return here() })

func TestCrossBuiltWorkersRunInSeveralExecutorsAndThenExit(t *testing.T) {
	address, program := sparktest.Address(t), filepath.Join(t.TempDir(), "worker")
	t.Parallel()
	build := exec.Command("go", "test", "-c", "-vet=off", "-o", program)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	s := open(t, iskra.Remote(address), iskra.WorkerProgram(program))
	workers, executors := map[int]bool{}, map[int]bool{}
	await(t, "two executors to take part", func() bool {
		places, err := iskra.Collect[place](t.Context(), s.Range(0, 8).Transform(located, iskra.Partitions(8, iskra.Even)))
		for _, p := range places {
			workers[p.Worker], executors[p.Executor] = true, true
		}
		if err != nil || executors[0] {
			t.Fatalf("ran in %v, %v; the test needs executors that are processes", places, err)
		}
		return len(executors) > 1
	})
	// The session is still open.
	for pid := range workers {
		await(t, "a worker to exit", func() bool { return ancestors(pid) == nil })
	}
}

var clusterProcess = flag.Int("cluster-pid", 0, "the process ID of tools/local-cluster, one of whose executors a test may kill")

// stalls sums each group. The first call for the group of 37 writes its place to a file, and never returns.
var stalls = udf.WithParams(func(file string) (iskra.Transformer, error) {
	return udf.TryRows(func(_ context.Context, rows []number) ([]number, error) {
		if _, err := os.Stat(file); errors.Is(err, os.ErrNotExist) && slices.Contains(rows, number{37}) {
			if err := os.WriteFile(file, fmt.Appendln(nil, here().Worker, here().Executor), 0o600); err != nil {
				return nil, err
			}
			time.Sleep(time.Hour)
		}
		var total number
		for _, row := range rows {
			total.ID += row.ID
		}
		return []number{total}, nil
	}), nil
})

func TestTransformSurvivesAKilledExecutor(t *testing.T) {
	if *clusterProcess == 0 {
		t.Skip("would disturb other users of the cluster: run it alone, with -cluster-pid")
	}
	s, file := cluster(t), filepath.Join(t.TempDir(), "stalled")
	var got []int
	done := make(chan error, 1)
	go func() {
		df := s.Range(0, 100_000).WithColumn("k", fn.Expr("id % 50")).
			Transform(stalls, iskra.PartitionBy("k"), iskra.Partitions(6, iskra.Hash), iskra.Params(file))
		var err error
		got, err = iskra.Collect[int](t.Context(), df)
		done <- err
	}()
	var stalled place
	await(t, "the function to stall", func() bool {
		if len(done) > 0 {
			t.Fatal("the query ended first: ", <-done)
		}
		text, _ := os.ReadFile(file)
		_, err := fmt.Sscanf(string(text), "%d %d\n", &stalled.Worker, &stalled.Executor)
		return err == nil && bytes.HasSuffix(text, []byte("\n"))
	})
	if line := ancestors(stalled.Executor); len(line) == 0 || !slices.Contains(line[1:], *clusterProcess) {
		t.Fatalf("the executor %d does not belong to the cluster %d", stalled.Executor, *clusterProcess)
	}
	if err := syscall.Kill(stalled.Executor, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if err := <-done; err != nil {
		t.Fatal(err)
	}
	var want []int
	for k := range 50 {
		want = append(want, 2000*k+50*1999*2000/2)
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	await(t, "the stalled worker to exit", func() bool { return ancestors(stalled.Worker) == nil })
}

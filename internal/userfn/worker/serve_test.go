package worker

import (
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

var stuck = declarations.Declare(&plan.Function{Params: []types.Type{nil},
	Result: types.Int, Bind: func([]types.Type) (kernel.Func, error) {
		return func([]*vector.Vector, *vector.Vector) error { select {} }, nil
	}})

// The next two tests hang if they fail.

func TestServingEndsWhenIdle(t *testing.T) {
	in, parent := io.Pipe()
	defer parent.Close()
	serve(in, io.Discard, time.Millisecond)
}

func TestServingEndsWithItsParentInTheMiddleOfACall(t *testing.T) {
	t.Parallel()
	job, err := NewJob("stuck", stuck, nil)
	if err != nil {
		t.Fatal(err)
	}
	rows, _ := encodeRows(columns(types.Int), vector.NewBatch(columns(types.Int), 1))
	var frames strings.Builder
	for _, f := range []frame{{tagCall, []byte(job.key)}, {tagJob, job.text}, {tagRows, rows}} {
		if err := writeFrame(&frames, f.tag, f.payload); err != nil {
			t.Fatal(err)
		}
	}
	serve(strings.NewReader(frames.String()), io.Discard, time.Hour)
}

func TestProgramWithoutTheEntryPointIsRefused(t *testing.T) {
	defer entry.Store(entry.Swap(nil))
	if _, err := NewJob("f", stuck, nil); err == nil || !strings.Contains(err.Error(), "Add the line iskra.Worker()") {
		t.Errorf("got %v", err)
	}
}

func TestProgramMustSuitTheExecutors(t *testing.T) {
	own, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	here, there := Platform{runtime.GOOS, runtime.GOARCH}, ParsePlatform("freebsd14 aarch64")
	for _, c := range []struct {
		executors      Platform
		supplied, want string
	}{
		{there, "", "CGO_ENABLED=0 GOOS=freebsd GOARCH=arm64 go test -c -o worker github.com/iskra-data/iskra/internal/userfn/worker\n"},
		{there, own, "is built for " + here.String() + ", but the executors are freebsd/arm64"},
		{here, filepath.Join(t.TempDir(), "100%"), "100%"},
		{here, "shim.py", "Cannot use the worker program"},
	} {
		if _, err := Program(c.executors, c.supplied); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, %q: got %v, want %q", c.executors, c.supplied, err, c.want)
		}
	}
	if path, err := Program(here, own); path != own || err != nil {
		t.Errorf("got %q, %v", path, err)
	}
}

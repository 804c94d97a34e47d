//go:build cgo && unix

package files_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/iskra-data/iskra"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/files"
)

// fatal kills its process before it publishes one more file.
type fatal struct {
	store.FS
	steps int
}

func (f *fatal) Publish(ctx context.Context, local, path string, replace bool) error {
	f.steps--
	if f.steps < 0 {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	return f.FS.Publish(ctx, local, path, replace)
}

func TestAKilledProcessLeavesTheOldRows(t *testing.T) {
	s := open(t)
	write := func(dir string, mode iskra.SaveMode) {
		must(t, query(t, s, "SELECT 2 v, id p FROM range(2)").Write().Mode(mode).PartitionBy("p").Parquet(t.Context(), dir))
	}
	var steps int
	var mode iskra.SaveMode
	if n, _ := fmt.Sscan(os.Getenv("KILL_AFTER"), &steps, &mode); n == 2 {
		files.WrapStore(func(files store.FS) store.FS { return &fatal{files, steps} })
		write(os.Getenv("KILL_IN"), mode)
		return
	}
	for mode, want := range map[iskra.SaveMode]int{iskra.Overwrite: 4, iskra.Append: 5} {
		for _, steps := range []int{0, 2, 3} {
			dir := t.TempDir() + "/out"
			must(t, query(t, s, "SELECT 1 v, 0 p").Write().PartitionBy("p").Parquet(t.Context(), dir))
			child := exec.Command(os.Args[0], "-test.run", t.Name())
			child.Env = append(os.Environ(), fmt.Sprintf("KILL_AFTER=%d %d", steps, mode), "KILL_IN="+dir, "TMPDIR="+t.TempDir())
			if err := child.Run(); err == nil || !strings.Contains(err.Error(), "killed") {
				t.Fatalf("the writer ended with %v", err)
			}
			expect(t, s.Load(dir), "v:int,p:int {1, 0}")
			write(dir, mode)
			expect(t, s.Load(dir).SelectExpr("sum(v) v"), fmt.Sprintf("v:bigint {%d}", want))
			if files := tree(t, dir); strings.Contains(files, "iskra") {
				t.Errorf("the second write leaves %s", files)
			}
		}
	}
}

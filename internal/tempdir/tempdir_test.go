//go:build unix

package tempdir

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// laterRun makes a folder and removes it.
func laterRun(t *testing.T) {
	d, err := New("test")
	must(t, err)
	must(t, d.Remove())
	if exists(d.Path) {
		t.Errorf("%s is left", d.Path)
	}
}

func TestFolderLastsAsLongAsItsOwner(t *testing.T) {
	if os.Getenv("ISKRA_TEST_OWNER") != "" {
		d, err := New("test")
		must(t, err)
		must(t, os.MkdirAll(filepath.Join(d.Path, "spill", "deep"), 0o700))
		fmt.Println(d.Path)
		_, _ = os.Stdin.Read(make([]byte, 1))
		must(t, d.Remove())
		return
	}
	t.Setenv("TMPDIR", t.TempDir())
	owner := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	owner.Env = append(os.Environ(), "ISKRA_TEST_OWNER=1")
	_, err := owner.StdinPipe()
	must(t, err)
	out, err := owner.StdoutPipe()
	must(t, err)
	must(t, owner.Start())
	line, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	path := strings.TrimSpace(line)

	laterRun(t)
	if !exists(filepath.Join(path, "spill", "deep")) {
		t.Error("a live process has lost its files")
	}
	must(t, owner.Process.Kill())
	_ = owner.Wait()
	laterRun(t)
	if exists(path) {
		t.Error("a killed process's folder is left")
	}
}

func TestSweepLeavesWhatIsNotItsOwn(t *testing.T) {
	temp, outside := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temp)
	var kept []string
	folder := func(path string, files ...string) string {
		must(t, os.MkdirAll(path, 0o700))
		for _, name := range files {
			must(t, os.WriteFile(filepath.Join(path, name), nil, 0o600))
			kept = append(kept, filepath.Join(path, name))
		}
		return path
	}
	folder(filepath.Join(temp, "iskra-starting-1"), LockName+".new")
	folder(filepath.Join(temp, "iskra-unlocked-2"), "data")
	folder(filepath.Join(temp, "copy-of-iskra-test-3"), LockName, "data")
	must(t, os.Symlink(folder(outside, LockName, "data"), filepath.Join(temp, "iskra-link-4")))
	if os.Geteuid() == 0 {
		must(t, os.Chown(folder(filepath.Join(temp, "iskra-theirs-5"), LockName, "data"), 1, 1))
	}
	abandoned := folder(filepath.Join(temp, "iskra-abandoned-6"))
	must(t, os.WriteFile(filepath.Join(abandoned, LockName), nil, 0o600))
	must(t, os.Symlink(outside, filepath.Join(abandoned, "link")))

	laterRun(t)
	for _, path := range kept {
		if !exists(path) {
			t.Errorf("%s is gone", path)
		}
	}
	if exists(abandoned) {
		t.Error("the abandoned folder is left")
	}
}

func TestConcurrentStartsKeepTheirFolders(t *testing.T) {
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	var runs sync.WaitGroup
	for range 8 {
		runs.Go(func() {
			for range 100 {
				d, err := New("test")
				if err != nil {
					t.Error(err)
					return
				}
				<-d.swept
				if !exists(filepath.Join(d.Path, LockName)) {
					t.Errorf("%s was swept", d.Path)
				}
				if err := d.Remove(); err != nil {
					t.Error(err)
				}
			}
		})
	}
	runs.Wait()
	if left, err := os.ReadDir(temp); len(left) > 0 || err != nil {
		t.Errorf("%v is left: %v", left, err)
	}
}

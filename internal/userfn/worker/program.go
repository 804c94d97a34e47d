package worker

import (
	"debug/buildinfo"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/userfn/worker/globals"
	"github.com/iskra-data/iskra/sparkerr"
)

// entry is the file that called the entry point, if any has.
var entry atomic.Pointer[string]

// source is nil where the program's source is not at hand.
var source = sync.OnceValue(func() *globals.Program { return globals.Load(*entry.Load()) })

// executable returns a path of the running program. Linux's holds even if the file has been replaced.
func executable() (string, error) {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe", nil
	}
	return os.Executable()
}

// CheckNotWorker stops a worker that has missed the entry point from running the client's queries again.
func CheckNotWorker() error {
	if os.Getenv(pipesVariable) != "" {
		return refusal("This process is a worker, but it opened a Session before it called iskra.Worker. Call that first in main.")
	}
	return nil
}

func refusal(format string, args ...any) error {
	return sparkerr.New(sparkerr.NotSupported, format, args...)
}

func checkProgram(shown string, d *declarations.Declaration) error {
	if entry.Load() == nil {
		return refusal("The Go function %s has to run in another process of this program. "+
			"Add the line iskra.Worker() at the start of main, or in a test at the start of TestMain.", shown)
	}
	if source() == nil {
		return nil
	}
	if change, found := source().Stale(d.Site()); found {
		return refusal(
			"The Go function %s uses the package variable %s, which is set at %s:%d. A worker process runs only package initialisation, "+
				"so it would see another value. Pass the value as a parameter, with udf.Bind, or set it in an init function. "+
				"If each process is meant to have its own, mark the variable with the comment %s.",
			shown, change.Variable, change.Position.Filename, change.Position.Line, globals.Exemption)
	}
	return nil
}

// Platform is an operating system and a processor, as Go names them.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// ParsePlatform reads the result of [Describe].
func ParsePlatform(described string) Platform {
	system, machine, _ := strings.Cut(strings.ToLower(described), " ")
	if arch, ok := map[string]string{"x86_64": "amd64", "aarch64": "arm64", "i686": "386", "loongarch64": "loong64"}[machine]; ok {
		machine = arch
	}
	return Platform{strings.TrimRight(system, "0123456789"), machine}
}

// Program returns the path of the worker for executors of the given platform: supplied, or if that is empty this program.
func Program(executors Platform, supplied string) (string, error) {
	pkg := "."
	own, _ := debug.ReadBuildInfo()
	if own != nil && own.Path != "" && own.Path != "command-line-arguments" {
		pkg = own.Path
	}
	verb := "build"
	if tested, ok := strings.CutSuffix(pkg, ".test"); ok {
		verb, pkg = "test -c", tested
	}
	refuse := func(format string, args ...any) (string, error) {
		return "", refusal(format+" Build a worker with\n\tCGO_ENABLED=0 GOOS=%s GOARCH=%s go %s -o worker %s\n"+
			"and name it with ISKRA_WORKER_PROGRAM=worker or the option iskra.WorkerProgram.",
			append(args, executors.OS, executors.Arch, verb, pkg)...)
	}
	if supplied == "" {
		if client := (Platform{runtime.GOOS, runtime.GOARCH}); client != executors {
			return refuse("Go functions cannot run on the executors, which are %s, because this program is built for %s.",
				executors, client)
		}
		return executable()
	}
	built, err := buildinfo.ReadFile(supplied)
	if err != nil {
		return refuse("Cannot use the worker program: %v.", err)
	}
	if platform := (Platform{setting(built, "GOOS"), setting(built, "GOARCH")}); platform != executors {
		return refuse("The worker program %s is built for %s, but the executors are %s.", supplied, platform, executors)
	}
	if ours, theirs := setting(own, "vcs.revision"), setting(built, "vcs.revision"); ours != "" && theirs != "" && ours != theirs {
		return refuse("The worker program %s is built from revision %.12s, but this program from %.12s.", supplied, theirs, ours)
	}
	if file, err := os.Stat(supplied); err == nil && entry.Load() != nil && source() != nil && file.ModTime().Before(source().Changed) {
		return refuse("The worker program %s is older than this program's source.", supplied)
	}
	return supplied, nil
}

func setting(info *debug.BuildInfo, key string) string {
	if info != nil {
		for _, s := range info.Settings {
			if s.Key == key {
				return s.Value
			}
		}
	}
	return ""
}

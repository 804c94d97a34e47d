package python

import (
	"bufio"
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"strings"
	"time"
)

// A message is a tag, a task's number and a list of parts. Rows travel as Arrow IPC streams of one batch.
//
// A worker starts by sending tagDone with its version of Python. It answers tagCall with any number of
// tagOutput and tagNeed, and then tagDone or tagError. It does not answer tagOpen or tagClose.
const (
	tagOpen   byte = iota // a spec, and the function's code
	tagCall               // the input, if the function does not pull it
	tagClose              // the task's query has ended
	tagData               // a batch, in answer to tagNeed
	tagEnd                // the other answer to tagNeed
	tagOutput             // a batch
	tagNeed               // the function wants more rows
	tagDone               // has a part if the function drew random numbers
	tagError              // a traceback
)

//go:embed worker/*.py
var sources embed.FS

// boot reads the worker's modules from its socket, so that no file is left behind. The others import the first two.
// As on Spark, numerical libraries get one thread, since there is a worker for each core.
const boot = `import json, os, sys, types
os.environ.setdefault("OMP_NUM_THREADS", "1")
requests = open(3, "rb")
sources = json.loads(requests.readline())
for name in sorted(sources, key=lambda name: name not in ("iskra_values", "iskra_worker")):
    sys.modules[name] = module = types.ModuleType(name)
    exec(compile(sources[name], f"<{name}>", "exec"), vars(module))
sys.modules["iskra_worker"].serve(requests)`

// bufferSize lets a usual batch pass in one write, with one switch between the processes.
const bufferSize = 512 << 10

// worker is a Python process. One goroutine uses it at a time, but any may kill it.
type worker struct {
	executable string
	cmd        *exec.Cmd
	requests   *bufio.Writer
	replies    *bufio.Reader
	// booted closes once the modules have been sent, and exited once the process is gone.
	booted, exited chan struct{}
	version        string
	// tasks holds those that the process has open.
	tasks map[*task]bool
}

// startWorker returns at once, while the process imports the given modules.
func startWorker(executable string, env []string, output io.Writer, imports []string) (*worker, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	// This pipe carries nothing. It closes if this process dies, which ends even a busy worker.
	theirLifeline, lifeline, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, ours.Close())
	}
	defer theirLifeline.Close()
	cmd := exec.Command(executable, append([]string{"-c", boot}, imports...)...)
	cmd.Env, cmd.ExtraFiles, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, []*os.File{theirs, theirLifeline}, output, output, time.Second
	if err := startGroup(cmd); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot start Python: %w", err), ours.Close(), lifeline.Close())
	}
	w := &worker{executable: executable, cmd: cmd, tasks: map[*task]bool{},
		requests: bufio.NewWriterSize(ours, bufferSize), replies: bufio.NewReaderSize(ours, bufferSize),
		booted: make(chan struct{}), exited: make(chan struct{})}
	go func() {
		// A failure here shows at the first call.
		_ = json.NewEncoder(ours).Encode(modules())
		close(w.booted)
		_ = cmd.Wait()
		killGroup(cmd.Process)
		hangUp(ours)
		lifeline.Close()
		close(w.exited)
	}()
	return w, nil
}

func modules() map[string]string {
	byName := map[string]string{}
	files, _ := fs.Glob(sources, "worker/*.py")
	for _, file := range files {
		source, _ := sources.ReadFile(file)
		byName[strings.TrimSuffix(path.Base(file), ".py")] = string(source)
	}
	return byName
}

func (w *worker) alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

// kill ends the process and those that it started, and waits for it.
func (w *worker) kill() {
	if w.alive() {
		killGroup(w.cmd.Process)
	}
	<-w.exited
}

func (w *worker) send(tag byte, task uint64, parts ...[]byte) error {
	// Flush reports a write that failed.
	header := binary.LittleEndian.AppendUint64([]byte{tag}, task)
	_, _ = w.requests.Write(binary.LittleEndian.AppendUint32(header, uint32(len(parts))))
	for _, part := range parts {
		_, _ = w.requests.Write(binary.LittleEndian.AppendUint64(header[:0], uint64(len(part))))
		_, _ = w.requests.Write(part)
	}
	if w.requests.Flush() != nil {
		return w.died()
	}
	return nil
}

// maxPart is the size of the largest batch that a function may return.
const maxPart = 1<<31 - 1

// receive reads a reply, which has one part at most.
func (w *worker) receive() (tag byte, part []byte, err error) {
	var header [13]byte
	if _, err := io.ReadFull(w.replies, header[:]); err != nil {
		return 0, nil, w.died()
	}
	tag = header[0]
	if binary.LittleEndian.Uint32(header[9:]) == 0 {
		return tag, nil, nil
	}
	if _, err := io.ReadFull(w.replies, header[:8]); err != nil {
		return 0, nil, w.died()
	}
	size := binary.LittleEndian.Uint64(header[:])
	if size > maxPart {
		return 0, nil, errors.New("a batch of its results is over 2 GiB")
	}
	part = make([]byte, size)
	if _, err := io.ReadFull(w.replies, part); err != nil {
		return 0, nil, w.died()
	}
	return tag, part, nil
}

// died describes a worker that has closed its socket.
func (w *worker) died() error {
	select {
	case <-w.exited:
	case <-time.After(time.Second):
		w.kill()
	}
	if w.version == "" {
		return fmt.Errorf("%s did not start as a worker (%s); it needs Python 3.10 or later, with pyarrow and NumPy",
			w.executable, w.cmd.ProcessState)
	}
	return fmt.Errorf("its Python worker exited unexpectedly (%s)", w.cmd.ProcessState)
}

// exchange is one call of a function.
type exchange struct {
	input [][]byte
	// pull returns the next batch for a function that asks for them, or nil at the end.
	pull   func() ([]byte, error)
	output func(batch []byte) error
	// random is set if the function drew random numbers.
	random bool
}

// call leaves the worker fit for another call, or else dead.
func (w *worker) call(ctx context.Context, t *task, x *exchange) (err error) {
	stop, inStep := context.AfterFunc(ctx, w.kill), false
	defer func() {
		if !stop() {
			inStep, err = false, context.Cause(ctx)
		}
		if !inStep {
			w.kill()
		}
	}()
	<-w.booted
	if w.version == "" {
		_, version, err := w.receive()
		if err != nil {
			return err
		}
		w.version = string(version)
	}
	if t.version != "" && t.version != w.version {
		inStep = true
		return &Exception{fmt.Sprintf("[PYTHON_VERSION_MISMATCH] The function comes from Python %s, but the workers run Python %s (%s). "+
			"Name the client's version in the server's --python flag.", t.version, w.version, w.executable)}
	}
	if !w.tasks[t] {
		w.tasks[t] = true
		var code []byte
		if code, err = t.loadCode(); err == nil {
			err = w.send(tagOpen, t.id, t.spec, code)
		}
	}
	if err == nil {
		err = w.send(tagCall, t.id, x.input...)
	}
	for err == nil && !inStep {
		inStep, err = w.serve(x)
	}
	return err
}

// serve deals with one reply.
func (w *worker) serve(x *exchange) (last bool, _ error) {
	tag, part, err := w.receive()
	switch {
	case err != nil:
		return false, err
	case tag == tagOutput:
		return false, x.output(part)
	case tag == tagError:
		return true, &Exception{string(part)}
	case tag == tagDone:
		x.random = part != nil
		return true, nil
	case tag != tagNeed || x.pull == nil:
		return false, fmt.Errorf("its Python worker sent the unknown message %d", tag)
	}
	batch, err := x.pull()
	switch {
	case err != nil:
		return false, err
	case batch == nil:
		return false, w.send(tagEnd, 0)
	}
	return false, w.send(tagData, 0, batch)
}

package worker

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"slices"
	"sync"

	"github.com/iskra-data/iskra/sparkerr"
)

// process is a worker on this machine, with one call at a time.
type process struct {
	// env is the result of localVariables that it was started with.
	env     []string
	in, out *os.File
	replies *bufio.Reader
	exited  chan struct{}
	status  error
}

// idle holds the local workers that have no call. Each leaves it when it exits.
var idle struct {
	sync.Mutex
	processes []*process
}

// start gives a worker no arguments, and an empty folder as its home and working directory.
func start(env []string) (*process, error) {
	program, err := executable()
	if err != nil {
		return nil, err
	}
	theirIn, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirIn.Close()
	in, theirOut, err := os.Pipe()
	if err != nil {
		out.Close()
		return nil, err
	}
	defer theirOut.Close()
	p := &process{env: env, in: in, out: out, replies: bufio.NewReader(in), exited: make(chan struct{})}
	cmd := exec.Command(program)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stderr, os.Stderr, []*os.File{theirIn, theirOut}
	if cmd.Dir, err = os.MkdirTemp("", "iskra-worker-"); err == nil {
		cmd.Env = slices.Concat([]string{"HOME=" + cmd.Dir}, env,
			[]string{pipesVariable + "=3,4", folderVariable + "=" + cmd.Dir})
		err = cmd.Start()
	}
	if err != nil {
		p.close()
		_ = os.Remove(cmd.Dir)
		return nil, refusal("Cannot start a worker process: %w", err)
	}
	go func() {
		p.status = cmd.Wait()
		_ = os.RemoveAll(cmd.Dir)
		close(p.exited)
		idle.Lock()
		defer idle.Unlock()
		if i := slices.Index(idle.processes, p); i >= 0 {
			idle.processes = slices.Delete(idle.processes, i, i+1)
			p.close()
		}
	}()
	return p, nil
}

func (p *process) close() {
	p.in.Close()
	p.out.Close()
}

func takeIdle(env []string) *process {
	idle.Lock()
	defer idle.Unlock()
	for i, p := range slices.Backward(idle.processes) {
		if slices.Equal(p.env, env) {
			idle.processes = slices.Delete(idle.processes, i, i+1)
			return p
		}
	}
	return nil
}

// runLocally has a worker on this machine run job. next returns the next rows for it, or nil at the end, and emit takes its own.
func runLocally(ctx context.Context, env []string, job *Job, zone string,
	next func() ([]byte, error), emit func([]byte) error,
) (err error) {
	for {
		p := takeIdle(env)
		reused := p != nil
		if !reused {
			if p, err = start(env); err != nil {
				return err
			}
		}
		stop := context.AfterFunc(ctx, p.close)
		answered, err := p.call(job, zone, next, emit)
		if stop() && err == nil {
			idle.Lock()
			defer idle.Unlock()
			idle.processes = append(idle.processes, p)
			return nil
		}
		p.close()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// One that was idle for too long exits without a word.
		if answered || !reused {
			return err
		}
	}
}

func (p *process) call(job *Job, zone string, next func() ([]byte, error), emit func([]byte) error) (answered bool, err error) {
	// The next read reports a worker that has gone.
	send := func(tag byte, payload []byte) { _ = writeFrame(p.out, tag, payload) }
	for send(tagCall, []byte(job.key+" "+zone)); err == nil; answered = true {
		f, gone := readFrame(p.replies)
		if gone != nil {
			p.close()
			<-p.exited
			return answered, sparkerr.New("FAILED_EXECUTE_UDF", "The worker for the function %s exited (%v).", job.shown, p.status)
		}
		switch f.tag {
		case tagWantJob:
			send(tagJob, job.text)
		case tagWantRows:
			var rows []byte
			rows, err = next()
			if rows != nil {
				send(tagRows, rows)
			} else if err == nil {
				send(tagEnd, nil)
			}
		case tagRows:
			err = emit(f.payload)
		case tagEnd:
			return true, nil
		default:
			if failure := decodeFailure(f.payload); failure != nil {
				return true, failure
			}
			err = sparkerr.Internal("a worker sent a frame with the tag %q", f.tag)
		}
	}
	return answered, err
}

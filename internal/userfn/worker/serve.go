package worker

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/userfn/guard"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

const (
	// idleLimit ends a worker that Spark has forgotten: it keeps idle Python processes long after a session.
	idleLimit = 10 * time.Second
	// graceLimit is how long a function has to notice its cancelled context, once the parent has gone.
	graceLimit = time.Second
	// keptJobs bounds the parameters that a worker holds on to.
	keptJobs = 32
)

// task runs a job for one call.
type task func(*call) error

type keptJob struct {
	key string
	run task
}

// server is the worker's end of the pipes.
type server struct {
	ctx    context.Context
	frames <-chan frame
	// out is flushed only when the parent has to answer, since each write wakes it.
	out  *bufio.Writer
	jobs []keptJob
}

// serve answers calls until in ends or none has come for idle.
func serve(in io.Reader, out io.Writer, idle time.Duration) {
	ctx, cancel := context.WithCancel(context.Background())
	frames, done := make(chan frame), make(chan struct{})
	go func() {
		defer cancel()
		for f, err := readFrame(in); err == nil; f, err = readFrame(in) {
			frames <- f
		}
	}()
	go func() {
		defer close(done)
		s := &server{ctx: ctx, frames: frames, out: bufio.NewWriterSize(out, 1<<20)}
		for s.answerNext(idle) {
		}
	}()
	select {
	case <-done:
	case <-ctx.Done():
		select {
		case <-done:
		case <-time.After(graceLimit):
		}
	}
}

func (s *server) answerNext(idle time.Duration) bool {
	var f frame
	select {
	case f = <-s.frames:
	case <-s.ctx.Done():
	case <-time.After(idle):
	}
	if f.tag != tagCall {
		return false
	}
	key, zone, _ := strings.Cut(string(f.payload), " ")
	if err := s.answer(key, zone); err != nil {
		return s.tell(tagFailure, encodeFailure(err)) == nil
	}
	return s.tell(tagEnd, nil) == nil
}

func (s *server) tell(tag byte, payload []byte) error {
	if err := writeFrame(s.out, tag, payload); err != nil {
		return err
	}
	return s.out.Flush()
}

func (s *server) answer(key, zone string) (err error) {
	job := keptJob{key: key}
	defer guard.Recover(&err)
	if i := slices.IndexFunc(s.jobs, func(j keptJob) bool { return j.key == key }); i >= 0 {
		job = s.jobs[i]
		s.jobs = slices.Delete(s.jobs, i, i+1)
	} else if err := s.fetch(&job); err != nil {
		return err
	}
	s.jobs = append(slices.Delete(s.jobs, 0, max(0, len(s.jobs)+1-keptJobs)), job)
	return job.run(&call{server: s, zone: zone})
}

func (s *server) fetch(job *keptJob) error {
	f, err := s.ask(tagWantJob)
	if err != nil {
		return err
	}
	var d description
	if err := json.Unmarshal(f.payload, &d); err != nil {
		return err
	}
	if d.Groups != nil {
		job.run, err = groupsTask(&d)
	} else {
		job.run, err = scalarTask(&d)
	}
	return err
}

func (s *server) ask(tag byte) (frame, error) {
	if err := s.tell(tag, nil); err != nil {
		return frame{}, err
	}
	select {
	case f := <-s.frames:
		return f, nil
	case <-s.ctx.Done():
		return frame{}, s.ctx.Err()
	}
}

// call is one run of a job.
type call struct {
	*server
	zone string
}

// receive returns the next rows, or a nil schema at the end. With a nil schema, it takes the sender's.
func (c *call) receive(schema *types.Struct) (*types.Struct, []*vector.Batch, error) {
	f, err := c.ask(tagWantRows)
	if err != nil || f.tag != tagRows {
		return nil, nil, err
	}
	return decodeRows(schema, f.payload)
}

// batches returns a function that receives one batch at a time, and nil at the end.
func (c *call) batches(schema *types.Struct) func() (*vector.Batch, error) {
	var waiting []*vector.Batch
	return func() (*vector.Batch, error) {
		for len(waiting) == 0 {
			more, batches, err := c.receive(schema)
			waiting = batches
			if more == nil || err != nil {
				return nil, err
			}
		}
		next := waiting[0]
		waiting = waiting[1:]
		return next, nil
	}
}

func (c *call) send(schema *types.Struct, batches ...*vector.Batch) error {
	stream, err := encodeRows(schema, batches...)
	if err != nil {
		return err
	}
	return writeFrame(c.out, tagRows, stream)
}

// Main serves and exits if this process is a worker. Otherwise it notes that the program, whose main is in the given file, can be one.
func Main(file string) {
	entry.Store(&file)
	pipes := os.Getenv(pipesVariable)
	if pipes == "" {
		return
	}
	// A program that a function starts is no worker.
	os.Unsetenv(pipesVariable)
	folder := os.Getenv(folderVariable)
	os.Unsetenv(folderVariable)
	var in, out uintptr
	if _, err := fmt.Sscanf(pipes, "%d,%d", &in, &out); err != nil {
		fmt.Fprintf(os.Stderr, "%s is for iskra to set: %v\n", pipesVariable, err)
		os.Exit(2)
	}
	// A worker keeps almost nothing, so without this it would collect garbage every few batches.
	ballast := make([]byte, 32<<20)
	serve(inherited(in), inherited(out), idleLimit)
	runtime.KeepAlive(ballast)
	_ = os.RemoveAll(folder)
	os.Exit(0)
}

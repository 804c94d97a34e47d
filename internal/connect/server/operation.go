package server

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/sparkerr"
)

// retainedBytes is how much of what was sent an operation keeps, for a client that reattaches.
const retainedBytes = 16 << 20

var (
	errAbandoned   = sparkerr.New("INVALID_HANDLE.OPERATION_ABANDONED", "The query was stopped, since its client was away for too long.")
	errInterrupted = sparkerr.New("OPERATION_CANCELED", "The operation was interrupted.")
	errReplaced    = sparkerr.New("INVALID_CURSOR.DISCONNECTED", "Another call has taken over the operation.")
)

// operation is an ExecutePlan that outlives the call that started it. It runs at most one
// response ahead of its client.
type operation struct {
	id     string
	tags   []string
	cancel context.CancelCauseFunc

	mu sync.Mutex
	// changed is closed, and replaced, whenever a field below changes.
	changed chan struct{}
	// responses holds those from number first on. The ones before number sent have gone out.
	responses   []*pb.ExecutePlanResponse
	first, sent int
	ended       bool
	err         error
	// reader numbers the calls that have attached. detached is zero while the last is still there.
	reader   int
	detached time.Time
}

func (op *operation) signal() {
	close(op.changed)
	op.changed = make(chan struct{})
}

// await waits until ready. The mutex is held, except while it waits.
func (op *operation) await(ctx context.Context, ready func() bool) error {
	for !ready() && ctx.Err() == nil {
		changed := op.changed
		op.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		}
		op.mu.Lock()
	}
	return context.Cause(ctx)
}

func (op *operation) count() int { return op.first + len(op.responses) }

func (op *operation) responseID(n int) string { return op.id + "/" + strconv.Itoa(n) }

// after returns the number of the response that follows the one with this ID.
func (op *operation) after(id string) (int, bool) {
	n, err := strconv.Atoi(id[min(len(id), len(op.id)+1):])
	return n + 1, err == nil && id == op.responseID(n) && 0 <= n && n < op.count()
}

// dropBefore frees the responses before number n.
func (op *operation) dropBefore(n int) {
	if n > op.first {
		op.responses, op.first = slices.Delete(op.responses, 0, n-op.first), n
	}
}

// emit queues a response, once the one before has been taken.
func (op *operation) emit(ctx context.Context, response *pb.ExecutePlanResponse) error {
	op.mu.Lock()
	defer op.mu.Unlock()
	if err := op.await(ctx, func() bool { return op.sent >= op.count() }); err != nil {
		return err
	}
	for i, size := len(op.responses)-1, 0; i >= 0; i-- {
		size += len(op.responses[i].GetArrowBatch().GetData())
		if size > retainedBytes {
			op.dropBefore(op.first + i)
			break
		}
	}
	response.OperationId, response.ResponseId = op.id, op.responseID(op.count())
	op.responses = append(op.responses, response)
	op.signal()
	return nil
}

func (op *operation) end(err error) {
	op.mu.Lock()
	defer op.mu.Unlock()
	if !op.ended {
		op.ended, op.err = true, err
		op.signal()
	}
}

// abandon stops the operation and frees its responses. A reader gets cause.
func (op *operation) abandon(cause error) {
	op.cancel(cause)
	op.mu.Lock()
	defer op.mu.Unlock()
	op.dropBefore(op.count())
	op.ended, op.err = true, cause
	op.signal()
}

func (op *operation) detachedFor() time.Duration {
	op.mu.Lock()
	defer op.mu.Unlock()
	if op.detached.IsZero() {
		return 0
	}
	return time.Since(op.detached)
}

// serve sends the responses that follow the one with the ID last, or all if that is empty.
func (op *operation) serve(stream pb.SparkConnectService_ExecutePlanServer, last string) error {
	op.mu.Lock()
	defer op.mu.Unlock()
	next, known := op.after(last)
	if last == "" {
		next = 0
	} else if !known {
		return sparkerr.New("INVALID_CURSOR.POSITION_NOT_FOUND", "The operation has no response %.80q.", last)
	}
	op.reader++
	reader := op.reader
	op.detached, op.sent = time.Time{}, next
	op.signal()
	defer func() {
		if op.reader == reader {
			op.detached = time.Now()
		}
	}()
	for ; ; next++ {
		err := op.await(stream.Context(), func() bool { return next < op.count() || op.ended || op.reader != reader })
		switch {
		case err != nil:
			return err
		case op.reader != reader:
			return errReplaced
		case next == op.count(), next < op.first && op.err != nil:
			return op.err
		case next < op.first:
			return sparkerr.New("INVALID_CURSOR.POSITION_NOT_AVAILABLE", "The operation no longer holds the responses after %q.", last)
		}
		response := op.responses[next-op.first]
		op.sent = next + 1
		op.signal()
		op.mu.Unlock()
		err = stream.Send(response)
		op.mu.Lock()
		if err != nil {
			return err
		}
	}
}

// ExecutePlan starts an operation and sends its responses.
func (s *Server) ExecutePlan(r *pb.ExecutePlanRequest, stream pb.SparkConnectService_ExecutePlanServer) error {
	c, err := s.enter(stream.Context(), r, true)
	if err != nil {
		return err
	}
	defer s.leave(c)
	x := &execution{session: c}
	for _, option := range r.RequestOptions {
		x.reattachable = x.reattachable || option.GetReattachOptions().GetReattachable()
		x.chunked = x.chunked || option.GetResultChunkingOptions().GetAllowArrowBatchChunking()
	}
	if err := x.start(r); err != nil {
		return err
	}
	if !x.reattachable {
		defer c.release(x.op)
	}
	return x.op.serve(stream, "")
}

func (x *execution) start(r *pb.ExecutePlanRequest) error {
	x.op = &operation{id: r.GetOperationId(), tags: r.Tags, changed: make(chan struct{})}
	if x.op.id == "" {
		x.op.id = newUUID()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	switch {
	case x.operations == nil:
		return errSessionClosed
	case x.operations[x.op.id] != nil:
		return sparkerr.New("INVALID_HANDLE.OPERATION_ALREADY_EXISTS", "The operation %s has been started before.", x.op.id)
	}
	x.ctx, x.op.cancel = context.WithCancelCause(context.Background())
	x.operations[x.op.id] = x.op
	x.running.Go(func() {
		err := guard(func() error { return x.run(r.Plan) })
		if err != nil && x.ctx.Err() != nil {
			err = context.Cause(x.ctx)
		}
		x.op.end(err)
		x.op.cancel(nil)
	})
	return nil
}

func (c *session) operation(id string) *operation {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.operations[id]
}

func (c *session) release(op *operation) {
	op.abandon(errInterrupted)
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.operations, op.id)
}

// ReattachExecute goes on with an operation whose stream broke.
func (s *Server) ReattachExecute(r *pb.ReattachExecuteRequest, stream pb.SparkConnectService_ReattachExecuteServer) error {
	c, err := s.enter(stream.Context(), r, false)
	if err != nil {
		return err
	}
	defer s.leave(c)
	op := c.operation(r.OperationId)
	if op == nil {
		return sparkerr.New("INVALID_HANDLE.OPERATION_NOT_FOUND", "There is no operation %.50s.", r.OperationId)
	}
	return op.serve(stream, r.GetLastResponseId())
}

// ReleaseExecute frees an operation, or the responses that the client has seen.
func (s *Server) ReleaseExecute(ctx context.Context, r *pb.ReleaseExecuteRequest) (*pb.ReleaseExecuteResponse, error) {
	c, err := s.enter(ctx, r, false)
	if err != nil {
		return nil, err
	}
	defer s.leave(c)
	response := &pb.ReleaseExecuteResponse{SessionId: c.id, ServerSideSessionId: c.serverID}
	op := c.operation(r.OperationId)
	if op == nil {
		return response, nil
	}
	response.OperationId = &op.id
	if r.GetReleaseAll() != nil {
		c.release(op)
		return response, nil
	}
	op.mu.Lock()
	defer op.mu.Unlock()
	if n, ok := op.after(r.GetReleaseUntil().GetResponseId()); ok {
		op.dropBefore(n)
	}
	return response, nil
}

// Interrupt cancels a session's operations: all, those with a tag, or one.
func (s *Server) Interrupt(ctx context.Context, r *pb.InterruptRequest) (*pb.InterruptResponse, error) {
	c, err := s.enter(ctx, r, true)
	if err != nil {
		return nil, err
	}
	defer s.leave(c)
	response := &pb.InterruptResponse{SessionId: c.id, ServerSideSessionId: c.serverID}
	c.mu.Lock()
	defer c.mu.Unlock()
	for id, op := range c.operations {
		if r.InterruptType == pb.InterruptRequest_INTERRUPT_TYPE_ALL ||
			id == r.GetOperationId() || slices.Contains(op.tags, r.GetOperationTag()) {
			op.mu.Lock()
			if !op.ended {
				op.cancel(errInterrupted)
				response.InterruptedIds = append(response.InterruptedIds, id)
			}
			op.mu.Unlock()
		}
	}
	return response, nil
}

package remote

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/sparkerr"
)

// execution is a plan that Spark is running. Its responses survive a lost connection.
type execution struct {
	*Session
	ctx     context.Context
	close   context.CancelFunc
	request *pb.ExecutePlanRequest
	stream  grpc.ServerStreamingClient[pb.ExecutePlanResponse]
	// sent says that the server may have the plan, and last is the ID of its latest response.
	sent atomic.Bool
	last atomic.Pointer[string]
	// over says that the job has ended by itself.
	over atomic.Bool
}

// start returns an execution, which the caller must close. The end of ctx interrupts its job.
func (s *Session) start(ctx context.Context, p *pb.Plan) (*execution, error) {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	x := &execution{Session: s, request: &pb.ExecutePlanRequest{
		SessionId: s.id, UserContext: s.user, ClientType: &s.userAgent, ClientObservedServerSideSessionId: s.serverID.Load(),
		OperationId: new(uuid.NewString()), Plan: p,
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: &pb.ExecutePlanRequest_RequestOption_ReattachOptions{
			ReattachOptions: &pb.ReattachOptions{Reattachable: true}}}},
	}}
	x.ctx, x.close = context.WithCancel(ctx)
	context.AfterFunc(x.ctx, func() {
		x.release()
		done()
	})
	return x, nil
}

// release stops the job if it is running, and lets the server forget it.
func (x *execution) release() {
	ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
	defer cancel()
	// An interrupt can overtake its plan, and then finds nothing.
	for pause := 50 * time.Millisecond; !x.over.Load() && x.sent.Load() && pause < time.Second; pause *= 4 {
		response, err := x.client.Interrupt(ctx, &pb.InterruptRequest{
			SessionId: x.id, UserContext: x.user, ClientType: &x.userAgent, InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_OPERATION_ID,
			Interrupt: &pb.InterruptRequest_OperationId{OperationId: *x.request.OperationId},
		})
		if err != nil || len(response.InterruptedIds) > 0 || x.last.Load() != nil {
			break
		}
		time.Sleep(pause)
	}
	// If this is lost, the server's own time limit does the same.
	_, _ = x.client.ReleaseExecute(ctx, &pb.ReleaseExecuteRequest{
		SessionId: x.id, UserContext: x.user, ClientType: &x.userAgent, OperationId: *x.request.OperationId,
		Release: &pb.ReleaseExecuteRequest_ReleaseAll_{ReleaseAll: new(pb.ReleaseExecuteRequest_ReleaseAll)},
	})
}

// next returns the next response, or nil after the last.
func (x *execution) next() (*pb.ExecutePlanResponse, error) {
	for retry := (&retrier{Session: x.Session}); !x.over.Load(); {
		began := time.Now()
		response, err := x.receive()
		if err == nil {
			x.last.Store(&response.ResponseId)
			x.over.Store(response.GetResultComplete() != nil)
			x.reportProgress(response.GetExecutionProgress())
			return response, nil
		}
		if x.stream != nil {
			x.stream, retry.reached = nil, time.Now()
		}
		switch {
		case conditionOf(err) == "INVALID_HANDLE.OPERATION_NOT_FOUND" && x.last.Load() == nil && x.sent.Swap(false):
			// The plan never arrived.
			err = io.EOF
		case errors.Is(err, io.EOF), time.Since(began) >= retryLimits.settled:
			// Spark ends a stream every few minutes, for the client to attach again. A proxy ends a silent one.
			retry.restart()
		}
		if !retry.wait(x.ctx, err) {
			x.over.Store(x.ctx.Err() == nil && errorInfo(err) != nil)
			return nil, x.translate(x.ctx, err)
		}
	}
	return nil, nil
}

func (x *execution) receive() (_ *pb.ExecutePlanResponse, err error) {
	switch {
	case x.stream != nil:
	case !x.sent.Swap(true):
		x.stream, err = x.client.ExecutePlan(x.ctx, x.request)
	default:
		x.stream, err = x.client.ReattachExecute(x.ctx, &pb.ReattachExecuteRequest{
			SessionId: x.id, UserContext: x.user, ClientType: &x.userAgent, ClientObservedServerSideSessionId: x.serverID.Load(),
			OperationId: *x.request.OperationId, LastResponseId: x.last.Load(),
		})
	}
	if err != nil {
		return nil, err
	}
	return x.stream.Recv()
}

func (x *execution) reportProgress(progress *pb.ExecutePlanResponse_ExecutionProgress) {
	var done, all int64
	for _, stage := range progress.GetStages() {
		done, all = done+stage.NumCompletedTasks, all+stage.NumTasks
	}
	if report := engine.Progress(x.ctx); report != nil && all > 0 {
		report(float64(done) / float64(all))
	}
}

// command runs a command to its end, and returns the relation that a SQL statement gives.
func (s *Session) command(ctx context.Context, c *pb.Command) (result *pb.Relation, err error) {
	x, err := s.start(ctx, &pb.Plan{OpType: &pb.Plan_Command{Command: c}})
	if err != nil {
		return nil, err
	}
	defer x.close()
	for {
		response, err := x.next()
		if response == nil {
			return result, err
		}
		if sql := response.GetSqlCommandResult(); sql != nil {
			result = sql.Relation
		} else if kept := response.GetCheckpointCommandResult(); kept != nil {
			result = &pb.Relation{RelType: &pb.Relation_CachedRemoteRelation{CachedRemoteRelation: kept.Relation}}
		}
	}
}

func protocolError(format string, args ...any) error {
	return sparkerr.New(sparkerr.Cluster, "The server's answer cannot be used: "+format+".", args...)
}

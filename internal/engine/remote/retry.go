package remote

import (
	"context"
	"errors"
	"io"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/connectivity"
	"google.golang.org/grpc/status"

	"github.com/iskra-data/iskra/internal/store"
)

// retryLimits says when to give up. Tests shorten it.
var retryLimits = struct {
	// outage is how long a server that has answered may then be out of reach.
	outage time.Duration
	// unavailable and attempts must both run out for a server that answers that it is not ready. They are PySpark's.
	unavailable time.Duration
	attempts    int
	// settled is how long a stream has to stay open for its loss to count as a new failure.
	settled time.Duration
}{15 * time.Second, 10 * time.Minute, 15, 30 * time.Second}

// retrier paces the attempts at one call.
type retrier struct {
	*Session
	// since is the time of the first failure, and reached the last time that the server was within reach.
	since, reached time.Time
	attempts       int
}

// retryDelay returns the least pause that a server asks for with err, and whether it asks for one.
func retryDelay(err error) (time.Duration, bool) {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return min(info.GetRetryDelay().AsDuration(), retryLimits.unavailable), true
		}
	}
	return 0, false
}

// restart forgets the failures so far.
func (r *retrier) restart() { *r = retrier{Session: r.Session} }

// wait reports whether to try again after err, and pauses first.
func (r *retrier) wait(ctx context.Context, err error) bool {
	delay, asked := retryDelay(err)
	// The condition is what Spark tells a stream that a newer one has replaced.
	passing := status.Code(err) == codes.Unavailable || conditionOf(err) == "INVALID_CURSOR.DISCONNECTED"
	if !asked && !passing && !errors.Is(err, io.EOF) {
		return false
	}
	state := r.conn.GetState()
	if state == connectivity.Ready || asked {
		r.answered.Store(true)
	} else if state == connectivity.TransientFailure && !r.answered.Load() {
		// A server that has never answered is more likely absent than restarting.
		return false
	}
	if r.attempts == 0 {
		r.since, r.reached = time.Now(), time.Now()
	}
	// A connection that was made and then lost is idle, and not failed.
	reachable := state != connectivity.TransientFailure
	if !reachable && time.Since(r.reached) >= retryLimits.outage ||
		r.attempts >= retryLimits.attempts && time.Since(r.since) >= retryLimits.unavailable {
		return false
	}
	longest := time.Second
	if state == connectivity.Ready {
		longest = 5 * time.Second
	}
	pause := min(50*time.Millisecond<<min(r.attempts, 10), longest)
	r.attempts++
	stopped := store.Sleep(ctx, max(pause, delay))
	if reachable {
		r.reached = time.Now()
	}
	return stopped == nil
}

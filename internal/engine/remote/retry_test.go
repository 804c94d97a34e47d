package remote

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/sparkerr"
)

var errStarting = status.Error(codes.Unavailable, "the cluster is starting")

func shortenLimits(t *testing.T, outage, unavailable, settled time.Duration) {
	usual := retryLimits
	t.Cleanup(func() { retryLimits = usual })
	retryLimits.outage, retryLimits.unavailable, retryLimits.settled = outage, unavailable, settled
	retryLimits.attempts = 2
}

func TestAnOlderSparkIsRefusedAtOpen(t *testing.T) {
	for version, accepted := range map[string]bool{
		"3.5.6": false, "4.0.1": false, "": false, "custom": false, "4.1.0-amzn-1": true, "4.10.0": true, "5.0.0": true,
	} {
		f := &fake{version: func() (string, error) { return version, nil }}
		e, err := Open(t.Context(), f.options(t))
		if err == nil {
			e.Close()
		}
		named := errors.Is(err, sparkerr.NotSupported) && strings.Contains(err.Error(), version)
		if accepted && err != nil || !accepted && !named {
			t.Errorf("%q: got %v", version, err)
		}
	}
}

func TestOpenWaitsForAClusterThatIsStarting(t *testing.T) {
	shortenLimits(t, 100*time.Millisecond, time.Minute, time.Minute)
	ready := time.Now().Add(600 * time.Millisecond)
	f := &fake{version: func() (string, error) {
		if time.Now().Before(ready) {
			return "", errStarting
		}
		return "4.1.2", nil
	}}
	f.open(t)

	never := (&fake{version: func() (string, error) { return "", errStarting }}).options(t)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := Open(ctx, never); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with a deadline: got %v", err)
	}
	retryLimits.unavailable = 200 * time.Millisecond
	_, err := Open(t.Context(), never)
	if !errors.Is(err, sparkerr.Cluster) || !strings.Contains(err.Error(), "starting") {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestRetryInfoIsFollowed(t *testing.T) {
	const delay = 400 * time.Millisecond
	info := &errdetails.RetryInfo{RetryDelay: durationpb.New(delay)}
	busy, err := status.New(codes.ResourceExhausted, "busy").WithDetails(info)
	check(t, err)
	var calls atomic.Int32
	f := &fake{
		version: func() (string, error) {
			if calls.Add(1) == 1 {
				return "", busy.Err()
			}
			return "4.1.2", nil
		},
		execute:  func(responses) error { return busy.Err() },
		reattach: func(_ string, out responses) error { return sendAll(out) },
	}
	began := time.Now()
	rows, _, err := f.open(t).collect(t.Context(), anyPlan)
	if err != nil || len(rows) != 3 || time.Since(began) < 2*delay {
		t.Errorf("got %v, %v after %v", rows, err, time.Since(began))
	}

	f = &fake{version: func() (string, error) { return "", status.Error(codes.ResourceExhausted, "full") }}
	if _, err := Open(t.Context(), f.options(t)); !errors.Is(err, sparkerr.Cluster) {
		t.Errorf("without RetryInfo: got %v", err)
	}
}

func sendAll(out responses) (err error) {
	for n := range 4 {
		err = errors.Join(err, out.Send(numberedResponse(n)))
	}
	return err
}

func TestAnAddressWithNoServerFailsAtOnce(t *testing.T) {
	address, stop := new(fake).listen(t, "127.0.0.1:0")
	open(t, engine.Options{Remote: "sc://" + address})
	stop()
	began := time.Now()
	_, err := Open(t.Context(), engine.Options{Remote: "sc://" + address})
	if !errors.Is(err, sparkerr.Cluster) || time.Since(began) > connectTimeout {
		t.Errorf("got %v after %v", err, time.Since(began))
	}
}

func TestASilentQueryOutlastsTheLimits(t *testing.T) {
	shortenLimits(t, 100*time.Millisecond, 300*time.Millisecond, 100*time.Millisecond)
	var attached atomic.Int32
	f := &fake{
		execute: func(responses) error { return errStarting },
		reattach: func(_ string, out responses) error {
			if attached.Add(1) > 5 {
				return sendAll(out)
			}
			time.Sleep(150 * time.Millisecond)
			return status.Error(codes.Unavailable, "idle for too long")
		},
	}
	if rows, _, err := f.open(t).collect(t.Context(), anyPlan); err != nil || len(rows) != 3 {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestEachOutageHasItsOwnClock(t *testing.T) {
	shortenLimits(t, 2*time.Second, time.Minute, time.Minute)
	attached := make(chan struct{})
	hold := func(out responses) error {
		attached <- struct{}{}
		<-out.Context().Done()
		return errStarting
	}
	silent := func() *fake {
		return &fake{execute: hold, reattach: func(_ string, out responses) error { return hold(out) }}
	}
	address, stop := silent().listen(t, "127.0.0.1:0")
	s, ended := open(t, engine.Options{Remote: "sc://" + address}), make(chan error)
	go func() {
		_, _, err := s.collect(t.Context(), anyPlan)
		ended <- err
	}()
	for outages := range 3 {
		select {
		case <-attached:
		case err := <-ended:
			t.Fatalf("after %d short outages: got %v", outages, err)
		}
		if outages == 1 {
			time.Sleep(retryLimits.outage)
		}
		stop()
		if outages < 2 {
			time.Sleep(200 * time.Millisecond)
			_, stop = silent().listen(t, address)
		}
	}
	if err := <-ended; !errors.Is(err, sparkerr.Cluster) {
		t.Errorf("after an outage that lasts: got %v", err)
	}
}

package remote

import (
	"context"
	"encoding/pem"
	"errors"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
)

type responses = grpc.ServerStreamingServer[pb.ExecutePlanResponse]

// fake is a server whose ExecutePlan and ReattachExecute a test writes.
type fake struct {
	pb.UnimplementedSparkConnectServiceServer
	execute     func(responses) error
	reattach    func(last string, out responses) error
	headers     atomic.Pointer[metadata.MD]
	interrupted chan string
	// version answers the question for it, if not nil.
	version func() (string, error)
}

func (f *fake) AnalyzePlan(context.Context, *pb.AnalyzePlanRequest) (_ *pb.AnalyzePlanResponse, err error) {
	version := &pb.AnalyzePlanResponse_SparkVersion{Version: "4.1.2"}
	if f.version != nil {
		version.Version, err = f.version()
	}
	return &pb.AnalyzePlanResponse{Result: &pb.AnalyzePlanResponse_SparkVersion_{SparkVersion: version}}, err
}

func (f *fake) Config(ctx context.Context, _ *pb.ConfigRequest) (*pb.ConfigResponse, error) {
	headers, _ := metadata.FromIncomingContext(ctx)
	f.headers.Store(&headers)
	return new(pb.ConfigResponse), nil
}

func (f *fake) ExecutePlan(_ *pb.ExecutePlanRequest, out responses) error { return f.execute(out) }

func (f *fake) ReattachExecute(r *pb.ReattachExecuteRequest, out responses) error {
	return f.reattach(r.GetLastResponseId(), out)
}

func (f *fake) Interrupt(_ context.Context, r *pb.InterruptRequest) (*pb.InterruptResponse, error) {
	f.interrupted <- r.GetOperationId()
	return &pb.InterruptResponse{InterruptedIds: []string{r.GetOperationId()}}, nil
}

func (f *fake) server() *grpc.Server {
	server := grpc.NewServer()
	f.interrupted = make(chan string, 8)
	pb.RegisterSparkConnectServiceServer(server, f)
	return server
}

// listen serves at an address until stop is called or the test ends.
func (f *fake) listen(t *testing.T, address string) (_ string, stop func()) {
	listener, err := net.Listen("tcp", address)
	check(t, err)
	server := f.server()
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return listener.Addr().String(), server.Stop
}

func (f *fake) options(t *testing.T) engine.Options {
	address, _ := f.listen(t, "127.0.0.1:0")
	return engine.Options{Remote: "sc://" + address}
}

func (f *fake) open(t *testing.T) *Session { return open(t, f.options(t)) }

func open(t *testing.T, options engine.Options) *Session {
	e, err := Open(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { e.Close() })
	return e.(*Session)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// numberedResponse is the nth of three rows, or the end.
func numberedResponse(n int) *pb.ExecutePlanResponse {
	response := &pb.ExecutePlanResponse{ResponseId: strconv.Itoa(n), ResponseType: &pb.ExecutePlanResponse_ResultComplete_{}}
	if row := report([][]any{{response.ResponseId}}, "n"); n < 3 {
		data, _, _ := arrowPart(row.Schema, row.Batches)
		response.Schema = connect.EncodeType(row.Schema)
		response.ResponseType = &pb.ExecutePlanResponse_ArrowBatch_{ArrowBatch: &pb.ExecutePlanResponse_ArrowBatch{RowCount: 1, Data: data}}
	}
	return response
}

var anyPlan = &plan.Range{End: 3, Step: 1}

func TestResultsSurviveBrokenStreams(t *testing.T) {
	dropped := status.Error(codes.Unavailable, "dropped")
	var executions atomic.Int32
	f := &fake{
		execute: func(out responses) error {
			if executions.Add(1) > 1 {
				_ = out.Send(numberedResponse(0))
			}
			return dropped
		},
		reattach: func(last string, out responses) error {
			n, err := strconv.Atoi(last)
			if err != nil {
				lost, _ := status.New(codes.Internal, "").
					WithDetails(&errdetails.ErrorInfo{Metadata: map[string]string{"errorClass": "INVALID_HANDLE.OPERATION_NOT_FOUND"}})
				return lost.Err()
			}
			if err := out.Send(numberedResponse(n + 1)); n%2 == 0 {
				return err
			}
			return dropped
		},
	}
	s := f.open(t)
	rows, _, err := s.collect(t.Context(), anyPlan)
	if want := [][]any{{"0"}, {"1"}, {"2"}}; err != nil || !reflect.DeepEqual(rows, want) || executions.Load() != 2 {
		t.Errorf("got %v, %v after %d executions", rows, err, executions.Load())
	}
	s.Close()
	if len(f.interrupted) > 0 {
		t.Error("a finished query was interrupted")
	}
}

func TestEndingAQueryInterruptsIt(t *testing.T) {
	f := &fake{execute: func(out responses) error {
		_ = out.Send(numberedResponse(0))
		<-out.Context().Done()
		return nil
	}}
	s := f.open(t)
	for _, how := range []string{"cancel", "close the rows", "close the session"} {
		ctx, cancel := context.WithCancel(t.Context())
		stream, err := s.Query(ctx, anyPlan)
		check(t, err)
		_, err = stream.Next()
		check(t, err)
		want := context.Canceled
		switch how {
		case "cancel":
			cancel()
		case "close the rows":
			stream.Close()
		default:
			want = errClosed
			check(t, s.Close())
		}
		if id := <-f.interrupted; id != *stream.(*rows).x.request.OperationId {
			t.Errorf("%s: interrupted %q", how, id)
		}
		if _, err := stream.Next(); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", how, err, want)
		}
		cancel()
	}
}

func TestLostRowsAreAnError(t *testing.T) {
	s := (&fake{execute: func(out responses) error {
		response := numberedResponse(0)
		response.GetArrowBatch().StartOffset = new(int64(5))
		return out.Send(response)
	}}).open(t)
	if _, _, err := s.collect(t.Context(), anyPlan); !errors.Is(err, sparkerr.Cluster) {
		t.Errorf("got %v", err)
	}
}

func TestTLSAndToken(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux takes its roots from SSL_CERT_FILE")
	}
	f := new(fake)
	server := httptest.NewUnstartedServer(f.server())
	server.EnableHTTP2 = true
	server.StartTLS()
	t.Cleanup(server.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	check(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	t.Setenv("SSL_CERT_FILE", roots)
	open(t, engine.Options{Remote: "sc://" + server.Listener.Addr().String() + "/;use_ssl=true;token=s%3Bcret;X-Cluster=7"})
	if got := *f.headers.Load(); got.Get("authorization")[0] != "Bearer s;cret" || got.Get("x-cluster")[0] != "7" {
		t.Errorf("the headers are %v", got)
	}
}

func TestAddresses(t *testing.T) {
	t.Setenv("SPARK_CONNECT_AUTHENTICATE_TOKEN", "")
	for text, want := range map[string]string{
		"sc://spark.example":                    "spark.example:15002 false",
		"sc://spark.example:443/;token=secret":  "spark.example:443 true",
		"sc://localhost/;token=secret":          "localhost:15002 false",
		"sc://[::1]:9/;use_ssl=true;user_id=me": "[::1]:9 true",
		"local[*]":                              "sc://",
		"sc://:1/;token=secret":                 "host",
		"sc://a:port/;token=secret":             "port",
		"sc://a/token=secret":                   "path",
		"sc://a/;secret":                        "name=value",
		"sc://a/;session_id=secret":             "UUID",
	} {
		if a, err := parseAddress(text); err == nil && a.hostPort+" "+strconv.FormatBool(a.secure) != want {
			t.Errorf("%s: got %+v, want %s", text, a, want)
		} else if err != nil && (!strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret")) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestSilentServerIsAnError(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	if _, err := Open(t.Context(), engine.Options{Remote: "sc://" + listener.Addr().String()}); !errors.Is(err, sparkerr.Cluster) {
		t.Errorf("got %v", err)
	}
}

func TestPlansPastTheLimitsAreRefused(t *testing.T) {
	s := new(fake).open(t)
	var doubled, deep plan.Relation = anyPlan, anyPlan
	for range 60 {
		doubled = &plan.Join{Left: doubled, Right: doubled}
	}
	for range connect.MaxEncodedDepth {
		deep = &plan.Deduplicate{Unary: plan.Unary{Input: deep}}
	}
	for _, rel := range []plan.Relation{doubled, deep} {
		if _, err := s.Schema(t.Context(), rel); !errors.Is(err, sparkerr.NotSupported) {
			t.Errorf("got %v", err)
		}
	}
}

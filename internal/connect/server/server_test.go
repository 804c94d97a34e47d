//go:build cgo

package server

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/embedded"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/vector/arrowconv"
)

// counted is an engine that counts its open sessions and queries.
type counted struct {
	engine.Engine
	sessions, queries *atomic.Int64
}

func (e counted) NewSession(ctx context.Context) (engine.Engine, error) {
	session, err := e.Engine.NewSession(ctx)
	e.sessions.Add(1)
	return counted{session, e.sessions, e.queries}, err
}

func (e counted) Close() error {
	defer e.sessions.Add(-1)
	return e.Engine.Close()
}

func (e counted) Query(ctx context.Context, rel plan.Relation) (engine.Stream, error) {
	e.queries.Add(1)
	stream, err := e.Engine.Query(ctx, rel)
	if err != nil {
		e.queries.Add(-1)
		return nil, err
	}
	return countedStream{stream, e.queries}, nil
}

type countedStream struct {
	engine.Stream
	open *atomic.Int64
}

func (s countedStream) Close() {
	s.Stream.Close()
	s.open.Add(-1)
}

func start(t *testing.T, options Options) (*Server, counted) {
	t.Helper()
	root, err := embedded.Open(t.Context(), engine.Options{Settings: map[string]string{"spark.sql.warehouse.dir": t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	e := counted{root, new(atomic.Int64), new(atomic.Int64)}
	s, err := Start(e, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(s.Close(), root.Close()); err != nil || e.sessions.Load() != 0 || e.queries.Load() != 0 {
			t.Errorf("closing left %d sessions and %d queries: %v", e.sessions.Load(), e.queries.Load(), err)
		}
	})
	return s, e
}

type client struct {
	pb.SparkConnectServiceClient
	t       *testing.T
	ctx     context.Context
	conn    *grpc.ClientConn
	session string
}

func dial(t *testing.T, s *Server) *client {
	t.Helper()
	address, err := url.Parse(s.URL())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := grpc.NewClient("127.0.0.1:"+address.Port(), grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessage)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	ctx := metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer "+strings.TrimPrefix(address.Path, "/;token="))
	return &client{pb.NewSparkConnectServiceClient(conn), t, ctx, conn, newUUID()}
}

func sql(text string) *pb.Relation {
	return &pb.Relation{RelType: &pb.Relation_Sql{Sql: &pb.SQL{Query: text}}}
}

func root(rel *pb.Relation) *pb.Plan { return &pb.Plan{OpType: &pb.Plan_Root{Root: rel}} }

type responses = grpc.ServerStreamingClient[pb.ExecutePlanResponse]

func (c *client) execute(id string, p *pb.Plan) responses {
	stream, err := c.ExecutePlan(c.ctx, &pb.ExecutePlanRequest{SessionId: c.session, OperationId: &id, Plan: p, Tags: []string{"all"},
		RequestOptions: []*pb.ExecutePlanRequest_RequestOption{{RequestOption: &pb.ExecutePlanRequest_RequestOption_ReattachOptions{
			ReattachOptions: &pb.ReattachOptions{Reattachable: true}}}}})
	if err != nil {
		c.t.Error(err)
	}
	return stream
}

// read returns the rows of a stream's next n batches, or of all if n is negative, and the last response's ID.
func read(stream responses, n int) (rows [][]any, last string, err error) {
	for n != 0 {
		response, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return rows, last, err
		}
		last = response.ResponseId
		if response.GetArrowBatch() != nil {
			reader, err := ipc.NewReader(bytes.NewReader(response.GetArrowBatch().Data))
			if err != nil {
				return nil, "", err
			}
			_, batches, err := arrowconv.ReadAll(reader)
			if err != nil {
				return nil, "", err
			}
			rows, n = append(rows, (&plan.Local{Batches: batches}).Rows()...), n-1
		}
	}
	return rows, last, nil
}

// outcome returns a plan's rows as text, or the condition or else the code of its error.
func (c *client) outcome(p *pb.Plan) string {
	rows, _, err := read(c.execute(newUUID(), p), -1)
	if err != nil {
		return conditionOf(err)
	}
	return fmt.Sprint(rows)
}

func conditionOf(err error) string {
	for _, detail := range status.Convert(err).Details() {
		return detail.(*errdetails.ErrorInfo).Metadata["errorClass"]
	}
	return status.Code(err).String()
}

func (c *client) expect(query, want string) {
	c.t.Helper()
	if got := c.outcome(root(sql(query))); got != want {
		c.t.Errorf("%s: got %s, want %s", query, got, want)
	}
}

func (c *client) command(text string) {
	c.t.Helper()
	command := &pb.Command{CommandType: &pb.Command_SqlCommand{SqlCommand: &pb.SqlCommand{Input: sql(text)}}}
	if got := c.outcome(&pb.Plan{OpType: &pb.Plan_Command{Command: command}}); got != "[]" {
		c.t.Errorf("%s: %s", text, got)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never true: " + what)
		}
	}
}

const (
	endlessRows = "SELECT id FROM range(1000000000000)"
	endlessSum  = "SELECT max(id % 7) FROM range(1000000000000)"
)

func TestFieldsOfALaterProtocolAreRefused(t *testing.T) {
	s, _ := start(t, Options{Token: "secret"})
	query := sql("SELECT 1")
	query.GetSql().ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 900, protowire.VarintType), 1))
	limited := &pb.Relation{RelType: &pb.Relation_Limit{Limit: &pb.Limit{Input: query, Limit: 1}}}
	if got := dial(t, s).outcome(root(limited)); got != "NOT_SUPPORTED_BY_ISKRA" {
		t.Errorf("got %s, want a refusal", got)
	}
}

func TestAClientThatWantsTLSIsReported(t *testing.T) {
	warnings := make(chan string, 1)
	s, _ := start(t, Options{Token: "secret", Warn: func(message string) { warnings <- message }})
	dial(t, s).expect("SELECT 1", "[[1]]")
	if len(warnings) > 0 {
		t.Fatal("a plain client was reported: " + <-warnings)
	}
	address, err := url.Parse(s.URL())
	if err != nil {
		t.Fatal(err)
	}
	if conn, err := tls.Dial("tcp", "127.0.0.1:"+address.Port(), &tls.Config{ServerName: "localhost"}); err == nil {
		t.Fatal("the handshake passed", conn.Close())
	}
	if got := <-warnings; !strings.HasSuffix(got, "/;authorization=Bearer%20secret") {
		t.Errorf("the warning lacks a URL that works: %s", got)
	}
}

func TestEveryCallNeedsTheToken(t *testing.T) {
	s, e := start(t, Options{Token: "secret"})
	c, service := dial(t, s), pb.SparkConnectService_ServiceDesc
	var methods []string
	for _, m := range service.Methods {
		methods = append(methods, m.MethodName)
	}
	for _, m := range service.Streams {
		methods = append(methods, m.StreamName)
	}
	for _, header := range []string{"", "Bearer ", "Bearer secre", "Bearer secret2", "secret"} {
		ctx := t.Context()
		if header != "" {
			ctx = metadata.AppendToOutgoingContext(ctx, "authorization", header)
		}
		for _, method := range methods {
			err := c.conn.Invoke(ctx, "/"+service.ServiceName+"/"+method, &pb.ConfigRequest{SessionId: c.session}, &pb.ConfigResponse{})
			if status.Code(err) != codes.Unauthenticated {
				t.Errorf("%s with %q: %v", method, header, err)
			}
		}
	}
	if n := e.sessions.Load(); n != 0 {
		t.Errorf("%d sessions were opened", n)
	}
	c.expect("SELECT 1", "[[1]]")
}

func TestDefaultsArePrivate(t *testing.T) {
	one, e := start(t, Options{})
	other, _ := start(t, Options{})
	if !strings.HasPrefix(one.URL(), "sc://localhost:") || len(one.options.Token) < 26 || one.options.Token == other.options.Token {
		t.Errorf("got %s and %s", one.URL(), other.URL())
	}
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		if _, err := Start(e, Options{Address: address}); err == nil || !strings.Contains(err.Error(), "TLS") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestTLS(t *testing.T) {
	// This is the short way to a certificate for 127.0.0.1, and a client that trusts it.
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	s, _ := start(t, Options{Address: "127.0.0.1:0", Token: "secret",
		TLS: &tls.Config{Certificates: donor.TLS.Certificates, MinVersion: tls.VersionTLS12}})
	address, ok := strings.CutSuffix(strings.TrimPrefix(s.URL(), "sc://"), "/;token=secret;use_ssl=true")
	conn, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(credentials.NewTLS(donor.Client().Transport.(*http.Transport).TLSClientConfig)))
	if !ok || err != nil {
		t.Fatal(s.URL(), err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	c := &client{pb.NewSparkConnectServiceClient(conn), t,
		metadata.AppendToOutgoingContext(t.Context(), "authorization", "Bearer secret"), conn, newUUID()}
	c.expect("SELECT 1", "[[1]]")
	if _, err := dial(t, s).Config(c.ctx, &pb.ConfigRequest{SessionId: c.session}); status.Code(err) != codes.Unavailable {
		t.Errorf("without TLS: %v", err)
	}
}

func TestLimitsAndBadMessages(t *testing.T) {
	s, _ := start(t, Options{})
	c := dial(t, s)
	deep := sql("SELECT 1")
	for range 5001 {
		deep = &pb.Relation{RelType: &pb.Relation_Limit{Limit: &pb.Limit{Input: deep, Limit: 1}}}
	}
	local := func(data []byte) *pb.Relation {
		return &pb.Relation{RelType: &pb.Relation_LocalRelation{LocalRelation: &pb.LocalRelation{Data: data}}}
	}
	for want, rels := range map[string][]*pb.Relation{
		"Internal":          {deep},
		"ResourceExhausted": {local(make([]byte, MaxMessage))},
		"CONNECT_INVALID_PLAN": {{}, local([]byte("\x04\x00\x00\x00junk")),
			{RelType: &pb.Relation_Filter{Filter: &pb.Filter{Input: sql("SELECT 1")}}}},
		"NOT_SUPPORTED_BY_ISKRA": {{RelType: &pb.Relation_Read{Read: &pb.Read{IsStreaming: true}}},
			{RelType: &pb.Relation_MlRelation{MlRelation: &pb.MlRelation{}}}},
	} {
		for i, rel := range rels {
			if got := c.outcome(root(rel)); got != want {
				t.Errorf("case %d: got %s, want %s", i, got, want)
			}
		}
	}
	c.expect("SELECT 1", "[[1]]")
}

func TestEightClientsShareOnlyTheCatalog(t *testing.T) {
	s, _ := start(t, Options{})
	first := dial(t, s)
	first.command("CREATE TABLE seen (client int)")
	var clients sync.WaitGroup
	for i := range 8 {
		c := dial(t, s)
		clients.Go(func() {
			c.command(fmt.Sprintf("CREATE TEMP VIEW mine AS SELECT id FROM range(%d)", 1000*(i+1)))
			c.command(fmt.Sprintf("SET TIME ZONE '+0%d:00'", i+1))
			c.command("CACHE TABLE mine")
			c.command(fmt.Sprintf("INSERT INTO seen VALUES (%d)", i))
			for range 3 {
				c.expect("SELECT count(*), hour(timestamp_seconds(0)) FROM mine", fmt.Sprintf("[[%d %d]]", 1000*(i+1), i+1))
			}
		})
	}
	clients.Wait()
	first.expect("SELECT * FROM mine", "TABLE_OR_VIEW_NOT_FOUND")
	first.expect("SELECT count(*), sum(client) FROM seen", "[[8 28]]")
}

func TestKilledClientLeaksNothing(t *testing.T) {
	s, e := start(t, Options{DetachedTimeout: 20 * time.Millisecond, IdleTimeout: 500 * time.Millisecond})
	c := dial(t, s)
	if _, _, err := read(c.execute("rows", root(sql(endlessRows))), 1); err != nil {
		t.Fatal(err)
	}
	c.execute("sum", root(sql(endlessSum)))
	eventually(t, "both queries run", func() bool { return e.queries.Load() == 2 })
	if err := c.conn.Close(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the queries stop", func() bool { return e.queries.Load() == 0 })
	eventually(t, "the session is freed", func() bool { return e.sessions.Load() == 0 })
}

func TestReattachResumesAfterTheLastResponse(t *testing.T) {
	s, _ := start(t, Options{})
	c := dial(t, s)
	const n = 3*responseRows + 5
	rows, last, err := read(c.execute("op", root(sql(fmt.Sprintf("SELECT id FROM range(%d)", n)))), 1)
	if err = errors.Join(err, c.conn.Close()); err != nil {
		t.Fatal(err)
	}
	again := dial(t, s)
	reattach := func(id, last string) ([][]any, error) {
		stream, err := again.ReattachExecute(again.ctx,
			&pb.ReattachExecuteRequest{SessionId: c.session, OperationId: id, LastResponseId: &last})
		if err != nil {
			return nil, err
		}
		rows, _, err := read(stream, -1)
		return rows, err
	}
	rest, err := reattach("op", last)
	rows = append(rows, rest...)
	if err != nil || len(rows) != n {
		t.Fatalf("got %d rows, %v", len(rows), err)
	}
	for i, row := range rows {
		if row[0] != int64(i) {
			t.Fatalf("row %d is %v", i, row)
		}
	}
	if _, err := again.ReleaseExecute(again.ctx, &pb.ReleaseExecuteRequest{SessionId: c.session, OperationId: "op",
		Release: &pb.ReleaseExecuteRequest_ReleaseAll_{ReleaseAll: &pb.ReleaseExecuteRequest_ReleaseAll{}}}); err != nil {
		t.Fatal(err)
	}
	if _, err := reattach("op", last); conditionOf(err) != "INVALID_HANDLE.OPERATION_NOT_FOUND" {
		t.Errorf("after the release: %v", err)
	}
}

func TestAnOperationRetainsOnlyItsLatestResponses(t *testing.T) {
	s, _ := start(t, Options{})
	c := dial(t, s)
	stream := c.execute("op", root(sql(endlessRows)))
	for range 3 * retainedBytes / (8 * responseRows) {
		if _, err := stream.Recv(); err != nil {
			t.Fatal(err)
		}
	}
	stream, err := c.ReattachExecute(c.ctx, &pb.ReattachExecuteRequest{SessionId: c.session, OperationId: "op"})
	if err == nil {
		_, err = stream.Recv()
	}
	if conditionOf(err) != "INVALID_CURSOR.POSITION_NOT_AVAILABLE" {
		t.Errorf("got %v", err)
	}
}

func TestInterruptAndRelease(t *testing.T) {
	s, e := start(t, Options{})
	c, other := dial(t, s), dial(t, s)
	mine, theirs := c.execute("op", root(sql(endlessSum))), other.execute("op", root(sql(endlessRows)))
	eventually(t, "both queries run", func() bool { return e.queries.Load() == 2 })
	response, err := c.Interrupt(c.ctx, &pb.InterruptRequest{SessionId: c.session, InterruptType: pb.InterruptRequest_INTERRUPT_TYPE_TAG,
		Interrupt: &pb.InterruptRequest_OperationTag{OperationTag: "all"}})
	if err != nil || fmt.Sprint(response.InterruptedIds) != "[op]" {
		t.Fatal(response, err)
	}
	if _, _, err := read(mine, -1); conditionOf(err) != "OPERATION_CANCELED" || e.queries.Load() != 1 {
		t.Errorf("got %v, and %d queries run", err, e.queries.Load())
	}
	if _, err := other.ReleaseSession(other.ctx, &pb.ReleaseSessionRequest{SessionId: other.session}); err != nil ||
		e.sessions.Load() != 1 || e.queries.Load() != 0 {
		t.Errorf("%d sessions and %d queries are left: %v", e.sessions.Load(), e.queries.Load(), err)
	}
	if _, _, err := read(theirs, -1); conditionOf(err) != "INVALID_HANDLE.SESSION_CLOSED" {
		t.Errorf("got %v", err)
	}
}

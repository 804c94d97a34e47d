// Package remote is the engine that runs plans on a Spark cluster, through Spark Connect.
//
// Spark keeps the settings, views and cache. What has to stay fixed between actions, such as a
// read's list of files, is kept there too, as a temporary view that users do not see.
package remote

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// farewellTimeout is how long to wait for the server to take an interrupt or a release.
const farewellTimeout = 5 * time.Second

// link is a connection, which a session shares with its children.
type link struct {
	*address
	conn   *grpc.ClientConn
	client pb.SparkConnectServiceClient
	user   *pb.UserContext
	users  atomic.Int64
	// answered says that a server has been reached at the address.
	answered atomic.Bool

	workerProgram string
	executors     plan.Pin
}

// Session is one Spark session.
type Session struct {
	*link
	id string
	// serverID is the server's own ID for the session. Sent back, it shows up a server that has restarted.
	serverID atomic.Pointer[string]
	life     context.Context
	end      context.CancelFunc
	// calls counts what Close waits for.
	calls sync.WaitGroup
	// uploads has a *plan.Pin for the name of each artifact.
	uploads sync.Map
	// program has the name of the worker program, once that is uploaded.
	program plan.Pin
	// uploaded has the *pb.Relation of each large *plan.Local, by weak pointer.
	uploaded sync.Map
	lifted   liftedLimits

	mu sync.Mutex
	// settings has those that the user has set, for child sessions.
	settings map[string]string
	// unused has the hidden views that no plan refers to any more.
	unused []string
	// cached keeps the hidden views of cached plans in use, since dropping a view uncaches it.
	cached map[plan.Relation]bool
}

// Open connects to options.Remote.
func Open(ctx context.Context, options engine.Options) (engine.Engine, error) {
	a, err := parseAddress(options.Remote)
	if err != nil {
		return nil, err
	}
	if options.Warehouse {
		return nil, sparkerr.Unsupported("a warehouse folder on a cluster, which has its own catalog")
	}
	conn, err := a.dial()
	if err != nil {
		return nil, sparkerr.New(sparkerr.Cluster, "Cannot connect to %s: %w.", a.hostPort, err)
	}
	l := &link{address: a, workerProgram: options.WorkerProgram, conn: conn,
		client: pb.NewSparkConnectServiceClient(conn), user: &pb.UserContext{UserId: a.userID}}
	return l.open(ctx, cmp.Or(a.sessionID, uuid.NewString()), options.Settings)
}

func (l *link) open(ctx context.Context, id string, settings map[string]string) (engine.Engine, error) {
	s := &Session{link: l, id: id, settings: map[string]string{}, cached: map[plan.Relation]bool{}}
	s.life, s.end = context.WithCancel(context.Background())
	var err error
	users := l.users.Add(1)
	if users == 1 {
		err = s.checkVersion(ctx)
	}
	if err == nil {
		first := map[string]string{planCacheKey: "false"}
		maps.Copy(first, settings)
		err = s.set(ctx, first)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// NewSession starts with the settings that have been set in s.
func (s *Session) NewSession(ctx context.Context) (engine.Engine, error) {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	s.mu.Lock()
	settings := maps.Clone(s.settings)
	s.mu.Unlock()
	return s.open(ctx, uuid.NewString(), settings)
}

// Restrict is refused, since only Spark sees what a name resolves to.
func (*Session) Restrict(map[string]plan.Relation) (engine.Engine, error) {
	return nil, sparkerr.Unsupported("a restricted session on a cluster")
}

// Memory is not known.
func (*Session) Memory(context.Context) (engine.Memory, error) { return engine.Memory{}, nil }

var errClosed = sparkerr.New("INVALID_HANDLE.SESSION_CLOSED", "The session is closed.")

// begin returns a context that also ends with the session. Close waits until done is called.
func (s *Session) begin(ctx context.Context) (_ context.Context, done func(), err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, nil, errClosed
	}
	s.calls.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(s.life, func() { cancel(errClosed) })
	return ctx, func() {
		stop()
		cancel(nil)
		s.calls.Done()
	}, nil
}

// Close interrupts the session's jobs and releases it, unless the address named it.
func (s *Session) Close() (err error) {
	s.mu.Lock()
	closed := s.life.Err() != nil
	s.end()
	s.mu.Unlock()
	if closed {
		return nil
	}
	s.calls.Wait()
	if s.serverID.Load() != nil && s.id != s.sessionID {
		ctx, cancel := context.WithTimeout(context.Background(), farewellTimeout)
		defer cancel()
		// A server that is slow or gone drops the session by itself.
		_, _ = s.client.ReleaseSession(ctx, &pb.ReleaseSessionRequest{SessionId: s.id, UserContext: s.user, ClientType: &s.userAgent})
	}
	if s.users.Add(-1) == 0 {
		err = s.conn.Close()
	}
	return err
}

// encoder returns an Encoder that can take every node.
func (s *Session) encoder(ctx context.Context) *connect.Encoder {
	e := new(connect.Encoder)
	e.OnRelation = func(rel plan.Relation) (*pb.Relation, error) {
		switch r := rel.(type) {
		case *plan.Local:
			return s.local(ctx, r)
		case *plan.Read:
			return s.read(ctx, r)
		case *plan.SQL:
			return s.sql(ctx, r)
		case *message:
			return r.encoded, nil
		default:
		}
		return s.functionRelation(ctx, e, rel)
	}
	e.OnExpr = func(expr plan.Expr) (*pb.Expression, error) { return s.functionExpr(ctx, e, expr) }
	return e
}

// message is a relation that is encoded already, and the views that must stay while it is in use.
type message struct {
	plan.Encoded
	encoded *pb.Relation
	views   []*view
}

func (s *Session) encode(ctx context.Context, rel plan.Relation) (*pb.Relation, error) {
	e := s.encoder(ctx)
	encoded := e.Relation(rel)
	return encoded, e.Err()
}

func rootPlan(rel *pb.Relation) *pb.Plan { return &pb.Plan{OpType: &pb.Plan_Root{Root: rel}} }

// Schema asks Spark to analyze rel.
func (s *Session) Schema(ctx context.Context, rel plan.Relation) (*types.Struct, error) {
	if local, ok := rel.(*plan.Local); ok && s.life.Err() == nil {
		return local.Schema, nil
	}
	schema, err := s.schema(ctx, rel)
	return schema, s.locate(ctx, rel, err)
}

func (s *Session) schema(ctx context.Context, rel plan.Relation) (*types.Struct, error) {
	encoded, err := s.encode(ctx, rel)
	if err != nil {
		return nil, err
	}
	response, err := s.analyze(ctx, &pb.AnalyzePlanRequest{Analyze: &pb.AnalyzePlanRequest_Schema_{
		Schema: &pb.AnalyzePlanRequest_Schema{Plan: rootPlan(encoded)}}})
	if err != nil {
		return nil, err
	}
	runtime.KeepAlive(rel)
	return connect.DecodeSchema(response.GetSchema().GetSchema())
}

func (s *Session) analyze(ctx context.Context, request *pb.AnalyzePlanRequest) (*pb.AnalyzePlanResponse, error) {
	request.SessionId, request.UserContext, request.ClientType = s.id, s.user, &s.userAgent
	request.ClientObservedServerSideSessionId = s.serverID.Load()
	return call(ctx, s, func(ctx context.Context) (*pb.AnalyzePlanResponse, error) { return s.client.AnalyzePlan(ctx, request) })
}

// call makes a call that is safe to repeat, and repeats it while the server is out of reach or not ready.
func call[R interface{ GetServerSideSessionId() string }](
	ctx context.Context, s *Session, rpc func(context.Context) (R, error),
) (response R, err error) {
	ctx, done, err := s.begin(ctx)
	if err != nil {
		return response, err
	}
	defer done()
	for retry := (&retrier{Session: s}); ; {
		if response, err = rpc(ctx); err == nil {
			s.answered.Store(true)
			s.serverID.CompareAndSwap(nil, new(response.GetServerSideSessionId()))
			return response, nil
		}
		if !retry.wait(ctx, err) {
			return response, s.translate(ctx, err)
		}
	}
}

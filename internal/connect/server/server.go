// Package server serves an engine to Spark Connect clients, such as PySpark.
//
// Each client session gets its own engine session. Package connect turns the messages into plans;
// this one owns the network, the token, the sessions and the running operations.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/tempdir"
	"github.com/iskra-data/iskra/sparkerr"
)

// MaxMessage is the size of the largest request, in bytes. The protobuf library adds a limit of
// 10,000 on how deep a request's messages nest.
const MaxMessage = 128 << 20

// Options configures a server. The zero value is a private one: loopback, a free port and a random token.
type Options struct {
	// Address is host:port. Unless the host is loopback, TLS is required.
	Address string
	Token   string
	TLS     *tls.Config
	// IdleTimeout is how long a session lasts with no request. The default is an hour.
	IdleTimeout time.Duration
	// DetachedTimeout is how long a query waits for a client that has lost its connection.
	// The default is half a minute.
	DetachedTimeout time.Duration
	// Warn, if set, is told of a client that can get no error itself.
	Warn func(message string)
	// Python, if set, is called for each new session, with that session's engine.
	Python func(engine.Engine) Python
}

// Python runs one session's Python functions.
type Python interface {
	connect.Functions
	// AddArtifact takes a file that the client sent, under a name such as pyfiles/jobs.zip. It may move the file.
	AddArtifact(name, path string) error
	// Close is called once the session's engine is closed.
	Close() error
}

// Server is a running server.
type Server struct {
	pb.UnimplementedSparkConnectServiceServer
	options Options
	engine  engine.Engine
	grpc    *grpc.Server
	url     string
	// temp holds the uploads and local rows of all sessions.
	temp  *tempdir.Dir
	stop  context.CancelFunc
	tasks sync.WaitGroup

	longErrors longErrors
	frames     connect.Frames

	mu       sync.Mutex
	sessions map[sessionKey]*session
}

// Start serves sessions of e until Close. The caller closes e afterwards.
func Start(e engine.Engine, options Options) (*Server, error) {
	options.Token = cmp.Or(options.Token, rand.Text())
	options.IdleTimeout = cmp.Or(options.IdleTimeout, time.Hour)
	options.DetachedTimeout = cmp.Or(options.DetachedTimeout, 30*time.Second)
	host, port, err := net.SplitHostPort(cmp.Or(options.Address, "localhost:0"))
	if err != nil {
		return nil, err
	}
	if host != "localhost" && !net.ParseIP(host).IsLoopback() && options.TLS == nil {
		return nil, fmt.Errorf("%s is not a loopback address, so it needs TLS", options.Address)
	}
	temp, err := tempdir.New("server")
	if err != nil {
		return nil, err
	}
	listeners, err := listen(host, port)
	if err != nil {
		return nil, errors.Join(err, temp.Remove())
	}
	s := &Server{options: options, engine: e, temp: temp, sessions: map[sessionKey]*session{}}
	s.url = clientURL(host, listeners[0].Addr().(*net.TCPAddr).Port, options)
	s.grpc = grpc.NewServer(s.grpcOptions()...)
	pb.RegisterSparkConnectServiceServer(s.grpc, s)
	for _, l := range listeners {
		if options.TLS == nil && options.Warn != nil {
			l = plainListener{l, sync.OnceFunc(func() {
				options.Warn(fmt.Sprintf(wantsTLS, strings.Replace(s.url, ";token=", ";authorization=Bearer%20", 1)))
			})}
		}
		// Serve retries what can be retried, and otherwise returns only once the listener is closed.
		s.tasks.Go(func() { _ = s.grpc.Serve(l) })
	}
	var life context.Context
	life, s.stop = context.WithCancel(context.Background())
	s.tasks.Go(func() { s.reap(life) })
	return s, nil
}

// listen takes both of localhost's addresses, or another user could take one and be sent the token.
func listen(host, port string) ([]net.Listener, error) {
	if host != "localhost" {
		l, err := net.Listen("tcp", net.JoinHostPort(host, port))
		return []net.Listener{l}, err
	}
	for attempt := 0; ; attempt++ {
		v4, err := net.Listen("tcp4", "127.0.0.1:"+port)
		if err != nil {
			return nil, err
		}
		v6, err := net.Listen("tcp6", "[::1]:"+strconv.Itoa(v4.Addr().(*net.TCPAddr).Port))
		if err == nil {
			return []net.Listener{v4, v6}, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) {
			return []net.Listener{v4}, nil // the machine has no IPv6
		}
		err = errors.Join(err, v4.Close())
		if port != "0" || attempt == 10 {
			return nil, err
		}
	}
}

func clientURL(host string, port int, options Options) string {
	params := ";token=" + url.PathEscape(options.Token)
	if options.TLS != nil {
		params += ";use_ssl=true"
	}
	// PySpark sends a token without TLS only to this name.
	if options.TLS == nil || host == "" || net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return "sc://" + net.JoinHostPort(host, strconv.Itoa(port)) + "/" + params
}

// URL returns what a client connects to, token included.
func (s *Server) URL() string { return s.url }

// Close stops the queries, and frees every session.
func (s *Server) Close() error {
	s.stop()
	s.grpc.Stop()
	s.tasks.Wait()
	return errors.Join(s.closeSessions(func(*session) bool { return true }), s.temp.Remove())
}

func (s *Server) grpcOptions() []grpc.ServerOption {
	options := []grpc.ServerOption{
		grpc.MaxRecvMsgSize(MaxMessage),
		grpc.WaitForHandlers(true),
		grpc.InTapHandle(s.authenticate),
		// Pings find a client whose machine has gone.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, Timeout: 5 * time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second, PermitWithoutStream: true}),
		grpc.UnaryInterceptor(func(ctx context.Context, request any,
			_ *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (response any, err error) {
			err = s.toStatus(guard(func() error {
				response, err = handle(ctx, request)
				return err
			}))
			return response, err
		}),
		grpc.StreamInterceptor(func(service any, stream grpc.ServerStream, _ *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
			return s.toStatus(guard(func() error { return handle(service, stream) }))
		}),
	}
	if s.options.TLS != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(s.options.TLS)))
	}
	return options
}

// authenticate runs on the headers of every call, before any of its message is read.
func (s *Server) authenticate(ctx context.Context, call *tap.Info) (context.Context, error) {
	want := sha256.Sum256([]byte("Bearer " + s.options.Token))
	for _, header := range call.Header.Get("authorization") {
		if got := sha256.Sum256([]byte(header)); subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return ctx, nil
		}
	}
	return ctx, status.Error(codes.Unauthenticated, "The token is missing or wrong. Connect with the URL that the server printed.")
}

// guard keeps one client's panic from ending the others' sessions.
func guard(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = sparkerr.Internal("%v\n%s", r, debug.Stack())
		}
	}()
	return f()
}

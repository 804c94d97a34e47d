package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/connect"
	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/sparkerr"
)

type sessionKey struct{ user, id string }

// session is one client's state.
type session struct {
	connect.Client
	Engine engine.Engine
	// TempDir is where local rows are spooled. A global view may need them after the session has ended.
	TempDir string
	// locals keeps the rows that the client has sent.
	locals       connect.Interner
	id, serverID string
	python       Python
	// calls counts the requests in progress. The server's mutex guards it, and lastCall.
	calls    int
	lastCall time.Time
	running  sync.WaitGroup

	mu         sync.Mutex
	operations map[string]*operation // nil once the session is closed
	// stored holds artifacts and checkpoints. It is nil once the session is closed.
	stored map[string]any
	// levels holds the storage level that each cached plan was given, by the plan's hash.
	levels map[string]*pb.StorageLevel
}

// request is what every request says about its session.
type request interface {
	GetSessionId() string
	GetUserContext() *pb.UserContext
	GetClientObservedServerSideSessionId() string
}

var errSessionClosed = sparkerr.New("INVALID_HANDLE.SESSION_CLOSED", "The session was stopped, or was idle for too long.")

func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// enter returns r's session, which does not count as idle until leave is called.
func (s *Server) enter(ctx context.Context, r request, create bool) (*session, error) {
	if len(r.GetSessionId()) != len("01234567-0123-0123-0123-0123456789ab") {
		return nil, sparkerr.New("INVALID_HANDLE.FORMAT", "The session ID %.50q is not a UUID.", r.GetSessionId())
	}
	key, observed := sessionKey{r.GetUserContext().GetUserId(), r.GetSessionId()}, r.GetClientObservedServerSideSessionId()
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.sessions[key]
	switch {
	case c != nil && observed != "" && observed != c.serverID:
		return nil, sparkerr.New("INVALID_HANDLE.SESSION_CHANGED", "The session is not the one that this client started.")
	case c != nil:
	case observed != "":
		return nil, errSessionClosed
	case !create:
		return nil, sparkerr.New("INVALID_HANDLE.SESSION_NOT_FOUND", "There is no session %s.", key.id)
	default:
		e, err := s.engine.NewSession(ctx)
		if err != nil {
			return nil, err
		}
		c = &session{id: key.id, serverID: newUUID(), operations: map[string]*operation{},
			stored: map[string]any{}, levels: map[string]*pb.StorageLevel{}}
		c.Engine, c.Local, c.TempDir, c.Frames = e, c.local, s.temp.Path, &s.frames
		c.Report, c.SpellType = e.Execute, c.spellType
		if s.options.Python != nil {
			c.python = s.options.Python(e)
			c.Functions = c.python
		}
		s.sessions[key] = c
	}
	c.calls++
	return c, nil
}

func (s *Server) leave(c *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	c.calls--
	c.lastCall = time.Now()
}

func (c *session) load(id string) any {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stored[id]
}

// store keeps value until it is freed, or the session ends. An ID keeps its first value, since an upload's is its hash.
func (c *session) store(id string, value any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stored == nil || c.stored[id] != nil {
		discard(value)
	} else {
		c.stored[id] = value
	}
}

func (c *session) free(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	discard(c.stored[id])
	delete(c.stored, id)
}

func discard(stored any) {
	if file, ok := stored.(artifact); ok {
		file.remove()
	}
}

func (c *session) close() error {
	c.mu.Lock()
	operations, stored := c.operations, c.stored
	c.operations, c.stored = nil, nil
	c.mu.Unlock()
	for _, op := range operations {
		op.abandon(errSessionClosed)
	}
	err := c.Engine.Close()
	c.running.Wait()
	c.Frames.ReleaseAll(&c.Client)
	for _, value := range stored {
		discard(value)
	}
	if c.python != nil {
		err = errors.Join(err, c.python.Close())
	}
	return err
}

// closeSessions closes those that match. It calls matches with the server's mutex held.
func (s *Server) closeSessions(matches func(*session) bool) (err error) {
	var closing []*session
	s.mu.Lock()
	for key, c := range s.sessions {
		if matches(c) {
			closing = append(closing, c)
			delete(s.sessions, key)
		}
	}
	s.mu.Unlock()
	for _, c := range closing {
		err = errors.Join(err, c.close())
	}
	return err
}

// reap frees what clients have left behind, until life ends.
func (s *Server) reap(life context.Context) {
	ticker := time.NewTicker(max(min(s.options.IdleTimeout, s.options.DetachedTimeout)/4, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-life.Done():
			return
		case <-ticker.C:
		}
		// An idle session has no client to report a failure to.
		_ = s.closeSessions(func(c *session) bool {
			c.mu.Lock()
			defer c.mu.Unlock()
			maps.DeleteFunc(c.operations, func(_ string, op *operation) bool {
				detached := op.detachedFor()
				if detached > s.options.DetachedTimeout {
					// It stays known for a while, or a returning client would run it again.
					op.abandon(errAbandoned)
				}
				return detached > s.options.DetachedTimeout+s.options.IdleTimeout
			})
			return c.calls == 0 && time.Since(c.lastCall) > s.options.IdleTimeout
		})
	}
}

// ReleaseSession stops a session's queries and frees what it holds.
func (s *Server) ReleaseSession(_ context.Context, r *pb.ReleaseSessionRequest) (*pb.ReleaseSessionResponse, error) {
	response := &pb.ReleaseSessionResponse{SessionId: r.SessionId}
	err := s.closeSessions(func(c *session) bool {
		if c != s.sessions[sessionKey{r.GetUserContext().GetUserId(), r.SessionId}] {
			return false
		}
		response.ServerSideSessionId = c.serverID
		return true
	})
	return response, err
}

// CloneSession is refused.
func (s *Server) CloneSession(context.Context, *pb.CloneSessionRequest) (*pb.CloneSessionResponse, error) {
	return nil, sparkerr.Unsupported("cloneSession")
}

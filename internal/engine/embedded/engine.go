//go:build cgo

// Package embedded is the engine that runs plans inside the process, on DuckDB.
//
// A session holds settings, views, functions and a cache. Sessions made from one another share
// a DuckDB instance, and each query takes its own connection to it.
package embedded

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/docker/go-units"

	"github.com/iskra-data/iskra/internal/catalog"
	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/duck"
	"github.com/iskra-data/iskra/internal/engine/memory"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/script"
	"github.com/iskra-data/iskra/internal/table/providers"
	"github.com/iskra-data/iskra/internal/tempdir"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// instance is what sessions share. It closes with the last of them and their queries.
type instance struct {
	db        *duck.Database
	threads   int
	temp      *tempdir.Dir
	tempDir   string
	users     atomic.Int64
	tables    atomic.Int64
	memory    *memory.Budget
	providers *providers.Set
	// databases is the part of the catalog that sessions share.
	databases *catalog.Catalog
}

func (in *instance) release() error {
	if in.users.Add(-1) > 0 {
		return nil
	}
	in.db.Close()
	return in.temp.Remove()
}

type session struct {
	*instance
	catalog   *catalog.Session
	salt      uint64
	variables script.Scope
	// life ends when the session closes, and with it every query.
	life context.Context
	end  context.CancelFunc

	mu       sync.Mutex
	closed   bool
	settings *conf.Query
	cache    cache
	// writesSeen is the number of the engine's writes that the cache agrees with.
	writesSeen int
}

var errClosed = sparkerr.New("INVALID_HANDLE.SESSION_CLOSED", "The session is closed.")

// duckTuning has each thread do its own reading. DuckDB sees only local files, and once those are
// in the page cache, handing reads to other threads costs more than they take.
var duckTuning = map[string]string{"async_threads": "0"}

// Open starts an engine.
func Open(_ context.Context, options engine.Options) (engine.Engine, error) {
	if options.Threads < 0 || options.MemoryLimit < 0 {
		return nil, sparkerr.New("INVALID_CONF_VALUE", "The number of threads and the memory limit cannot be negative.")
	}
	settings, err := newSettings(options.Settings)
	if err != nil {
		return nil, err
	}
	in := &instance{threads: cmp.Or(options.Threads, runtime.GOMAXPROCS(0)), providers: providers.New()}
	in.databases = catalog.New(in.providers)
	in.memory = (&memory.Budget{Limit: options.MemoryLimit})
	if in.memory.Limit == 0 {
		if in.memory.Limit, err = defaultMemoryLimit(); err != nil {
			return nil, err
		}
	}
	if in.temp, err = tempdir.New("engine"); err != nil {
		return nil, err
	}
	in.tempDir = in.temp.Path
	if in.db, err = duck.Open(duck.Config{Threads: in.threads, Memory: in.memory,
		TempDir: in.tempDir + "/spill", Tuning: duckTuning}); err != nil {
		return nil, errors.Join(translate(err), in.temp.Remove())
	}
	return in.newSession(settings), nil
}

// defaultMemoryLimit lets whoever runs a program set the limit without building it again.
func defaultMemoryLimit() (int64, error) {
	text := os.Getenv("ISKRA_MEMORY_LIMIT")
	if text == "" {
		return memory.DefaultLimit(), nil
	}
	limit, err := units.RAMInBytes(text)
	if err != nil || limit < 1 {
		return 0, sparkerr.New("INVALID_CONF_VALUE", "ISKRA_MEMORY_LIMIT is %q, which is not a size such as 512m or 4GB.", text)
	}
	return limit, nil
}

func (in *instance) newSession(settings *conf.Query) *session {
	in.users.Add(1)
	s := &session{instance: in, settings: settings, catalog: in.databases.NewSession(), salt: rand.Uint64()}
	s.life, s.end = context.WithCancel(context.Background())
	return s
}

func (s *session) NewSession(context.Context) (engine.Engine, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return nil, errClosed
	}
	settings, err := newSettings(s.settings.Values)
	if err != nil {
		return nil, err
	}
	return s.newSession(settings), nil
}

func (s *session) Close() error {
	s.mu.Lock()
	closed := s.closed
	s.closed = true
	s.end()
	s.mu.Unlock()
	if closed {
		return nil
	}
	s.uncache(func(*cacheEntry) bool { return true })
	return s.release()
}

func (s *session) Schema(ctx context.Context, rel plan.Relation) (_ *types.Struct, err error) {
	q, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer q.end()
	defer recoverBug(&err)
	q.onlyChecks = true
	return q.Columns(rel)
}

func (s *session) Query(ctx context.Context, rel plan.Relation) (_ engine.Stream, err error) {
	q, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			q.end()
		}
	}()
	defer recoverBug(&err)
	optimized, err := q.optimize(rel)
	if err != nil {
		return nil, err
	}
	rows, err := q.start(optimized)
	if err != nil {
		return nil, rel.Where().Blame(err)
	}
	return &stream{query: q, running: rows, schema: optimized.Schema(), origin: rel.Where()}, nil
}

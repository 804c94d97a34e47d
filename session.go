package iskra

import (
	"context"
	"database/sql"
	"os"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/observed"
	"github.com/iskra-data/iskra/internal/engine/remote"
	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/worker"
	"github.com/iskra-data/iskra/sparkerr"
)

// Session makes DataFrames and runs them. It has its own settings, views and registered functions.
type Session struct {
	engine               engine.Engine
	onCluster, snakeCase bool
}

// Option configures [Open].
type Option struct{ apply func(*engine.Options) }

// Threads sets how many threads run queries. The default is one for each processor.
func Threads(n int) Option { return Option{func(o *engine.Options) { o.Threads = n }} }

// MemoryLimit sets how many bytes all queries and caches may use together. Work past it spills to
// disk, and what cannot spill fails. The default is the environment variable ISKRA_MEMORY_LIMIT,
// such as "4GB", or else 80% of the machine's or the container's memory.
func MemoryLimit(bytes int64) Option {
	return Option{func(o *engine.Options) { o.MemoryLimit = bytes }}
}

// Setting gives one of Spark's settings, such as "spark.sql.session.timeZone", its first value.
func Setting(key, value string) Option {
	return Option{func(o *engine.Options) { o.Settings[key] = value }}
}

// SnakeCase names the column of a struct's field PageViews page_views, unless it has a tag. That holds for [FromSlice] and
// for what Go functions return, at any depth. In the other direction, such a field always matches.
func SnakeCase() Option { return Setting(conf.SnakeCase.Key, "true") }

// Warehouse keeps the catalog's databases, tables and views in a local folder, where later runs and other
// processes find them. Without it they last as long as the program. A cluster has its own catalog, and refuses it.
func Warehouse(dir string) Option {
	return Option{func(o *engine.Options) { o.SetWarehouse(dir) }}
}

// Remote runs the session on the Spark cluster at a Spark Connect address, such as "sc://host:15002",
// where [Threads] and [MemoryLimit] have no effect. It overrides the variable SPARK_REMOTE, and
// an empty address chooses the embedded engine.
func Remote(address string) Option { return Option{func(o *engine.Options) { o.Remote = address }} }

// Open starts an engine inside this process, or connects to the cluster that [Remote] or the
// environment variable SPARK_REMOTE names. Close the Session to free what it holds.
func Open(ctx context.Context, options ...Option) (*Session, error) {
	config := engine.Options{Remote: os.Getenv("SPARK_REMOTE"),
		WorkerProgram: os.Getenv("ISKRA_WORKER_PROGRAM"), Settings: map[string]string{}}
	for _, option := range options {
		if option.apply != nil {
			option.apply(&config)
		}
	}
	if config.Threads < 0 || config.MemoryLimit < 0 {
		return nil, opaque.Misuse("The number of threads and the memory limit cannot be negative.")
	}
	if err := checkContext(ctx); err != nil {
		return nil, err
	}
	if err := worker.CheckNotWorker(); err != nil {
		return nil, err
	}
	open := openEmbedded
	if config.Remote != "" {
		open = remote.Open
	}
	e, err := open(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Session{engine: observed.Wrap(e, config.Hooks), onCluster: config.Remote != "",
		snakeCase: config.Settings[conf.SnakeCase.Key] == "true"}, nil
}

func checkContext(ctx context.Context) error {
	if ctx == nil {
		return opaque.Misuse("The context is nil.")
	}
	return ctx.Err()
}

// ready returns what stops s from doing any work.
func (s *Session) ready(ctx context.Context) error {
	if s == nil || s.engine == nil {
		return opaque.Misuse("There is no Session. Get one from iskra.Open, and get DataFrames from it.")
	}
	return checkContext(ctx)
}

// NewSession returns a Session with its own settings, views and functions, which shares this
// one's threads and memory limit. It is cheap enough to make for each request of a server.
func (s *Session) NewSession(ctx context.Context) (*Session, error) {
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	return s.child(s.engine.NewSession(ctx))
}

// Restricted returns a Session for SQL that end users type. It runs only queries, on these frames under these names. It opens
// no other table, path or database, calls none of your functions, writes nothing and changes no setting.
// It shares this session's cache and settings, and needs no closing.
func (s *Session) Restricted(ctx context.Context, views map[string]DataFrame) (*Session, error) {
	if err := s.ready(ctx); err != nil {
		return nil, err
	}
	o, bound := plan.Caller(), map[string]plan.Relation{}
	for name, df := range views {
		checked, err := s.execute(ctx, df.planIn(s, o))
		if err != nil {
			return nil, err
		}
		bound[plan.ViewName([]string{name})] = checked.rel
	}
	return s.child(s.engine.Restrict(bound))
}

func (s *Session) child(e engine.Engine, err error) (*Session, error) {
	if err != nil {
		return nil, err
	}
	child := *s
	child.engine = e
	return &child, nil
}

// Close stops the session's queries and frees what it holds.
func (s *Session) Close() error {
	if s == nil || s.engine == nil {
		return nil
	}
	return s.engine.Close()
}

// execute runs a statement, and returns what it reports.
func (s *Session) execute(ctx context.Context, statement plan.Statement) (DataFrame, error) {
	var rel plan.Relation
	err := s.ready(ctx)
	if err == nil {
		rel, err = s.engine.Execute(ctx, statement)
	}
	if err != nil {
		err = statement.Where().Blame(err)
		return s.failed(statement.Where(), err), err
	}
	return DataFrame{s, rel}, nil
}

// run runs a command that reports nothing.
func (s *Session) run(ctx context.Context, command plan.Command) error {
	_, err := s.execute(ctx, command)
	return err
}

func (s *Session) failed(o plan.Origin, err error) DataFrame {
	return DataFrame{s, &plan.Failed{Node: plan.NewNode(o), Err: o.Blame(err)}}
}

// Set changes one of Spark's settings for the queries that start afterwards.
func (s *Session) Set(ctx context.Context, key, value string) error {
	return s.run(ctx, &plan.Set{Origin: plan.Caller(), Key: key, Value: &value})
}

// Get returns the value of a setting, or its default.
func (s *Session) Get(ctx context.Context, key string) (string, error) {
	o := plan.Caller()
	report, err := s.execute(ctx, &plan.Set{Origin: o, Key: key})
	if err != nil {
		return "", err
	}
	rows, err := Collect[struct{ Value string }](ctx, report)
	if err != nil {
		return "", err
	}
	if key == "" || len(rows) != 1 || rows[0].Value == "<undefined>" {
		return "", o.Blame(sparkerr.New("SQL_CONF_NOT_FOUND", "The setting %q has no value.", key))
	}
	return rows[0].Value, nil
}

// SQL takes one statement of Spark SQL. A command, such as CREATE VIEW, takes effect at once.
// A query is only checked, and runs at an action on the DataFrame.
//
// The args are the values of the ? markers, or as [sql.Named] those of the :name markers.
// Each is anything that fn.Lit takes. A DataFrame passed with sql.Named is a table of that
// name, for this statement alone.
func (s *Session) SQL(ctx context.Context, text string, args ...any) (DataFrame, error) {
	o := plan.Caller()
	statement := &plan.SQL{Node: plan.NewNode(o), Text: text, Frames: map[string]plan.Relation{}}
	var values []any
	for _, arg := range args {
		named, _ := arg.(sql.NamedArg)
		df, ok := named.Value.(DataFrame)
		if !ok {
			values = append(values, arg)
			continue
		}
		for name := range statement.Frames {
			if strings.EqualFold(name, named.Name) {
				twice := o.Blame(opaque.Misuse("The table %s is given twice.", named.Name))
				return s.failed(o, twice), twice
			}
		}
		statement.Frames[named.Name] = df.planIn(s, o)
	}
	var err error
	if statement.Params, err = opaque.Params(o, values); err != nil {
		return s.failed(o, err), o.Blame(err)
	}
	return s.execute(ctx, statement)
}

// Table returns the table or view with this name.
func (s *Session) Table(name string) DataFrame {
	o := plan.Caller()
	parts, err := plan.SplitName(name)
	if err != nil {
		return s.failed(o, err)
	}
	return DataFrame{s, &plan.Table{Node: plan.NewNode(o), Name: parts}}
}

// DropTempView drops a temporary view, if there is one of this name.
func (s *Session) DropTempView(ctx context.Context, name string) error {
	o := plan.Caller()
	parts, err := plan.SplitName(name)
	if err != nil {
		return o.Blame(err)
	}
	return s.run(ctx, &plan.DropView{Origin: o, Name: parts, IfExists: true})
}

// Range returns the column "id", with the numbers from start up to but not including end.
func (s *Session) Range(start, end int64) DataFrame { return s.RangeStep(start, end, 1) }

// RangeStep is [Session.Range] with a step, which may be negative.
func (s *Session) RangeStep(start, end, step int64) DataFrame {
	o := plan.Caller()
	if step == 0 {
		return s.failed(o, opaque.Misuse("The step of a range cannot be 0."))
	}
	return DataFrame{s, &plan.Range{Node: plan.NewNode(o), Start: start, End: end, Step: step}}
}

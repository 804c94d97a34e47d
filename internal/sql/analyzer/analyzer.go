// Package analyzer turns a plan into a typed tree, in one bottom-up pass, by Spark's rules.
//
// Each relation is resolved to a scope: its tree so far, and the names that it shows to the
// relation above. Expressions are resolved against a scope through a resolver, which also says
// which clause they are in. A plan node is analyzed once, however many others read it.
package analyzer

import (
	"context"
	"math/rand/v2"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// The limits on the size of a query.
const (
	MaxPlanDepth = 10_000
	MaxExprDepth = 2_000
	MaxExprNodes = 2_000_000
	// DuckDB's planning time doubles with each lambda inside another.
	MaxLambdaDepth = 10
)

// Catalog is what analysis needs from the engine.
type Catalog interface {
	// View and Function look up a lower-case name, and return nil if there is none.
	View(name string) plan.Relation
	Function(name string) *plan.Function
	// Table returns the rows of a table or a permanent view, or nil, and its full name. The options are a read's.
	Table(name []string, options map[string]string) (plan.Relation, []string, error)
	Open(ctx context.Context, read *plan.Read) (table.Table, error)
	// Evaluate and Rows run a small query whose result the analysis depends on.
	Evaluate(q *ir.Query) ([][]any, error)
	Rows(rel plan.Relation) ([][]any, error)
	// HasCache reports whether Cached can find anything.
	HasCache() bool
	// Cached returns the stored rows of a plan, or nil. The first scan computes them.
	Cached(Fingerprint) table.Table
	// ReservedIDs is how many of the lowest column IDs are not to be used.
	ReservedIDs() ir.ID
	// StoredFunction is Function for those of databases, which come after the built-in ones.
	StoredFunction(name []string) (*plan.Function, error)
	// Variable returns the value of one, or nil.
	Variable(name []string) *plan.Literal
	// Parse and Expand take SQL as the session has it, with its ${name} replaced.
	Parse(sql *plan.SQL) (plan.Statement, error)
	Expand(text string) (string, error)
	// Revalidate is called before Open for a read inside a view.
	Revalidate(read *plan.Read)
	// OnlyViews returns nil, unless the query is to read nothing but these.
	OnlyViews() map[string]plan.Relation
}

// Result is an analyzed plan, and what was found on the way.
type Result struct {
	ir.Query
	// Views holds the catalog's views that the plan uses, directly or not.
	Views map[string]plan.Relation
	// Functions holds the registered functions that it calls.
	Functions map[string]*plan.Function
	// Variables holds the values that it has taken.
	Variables map[string]*plan.Literal
	// Fingerprint and Files, which the plan reads, are set if the catalog has a cache.
	Fingerprint Fingerprint
	Files       []table.File
}

type analyzer struct {
	ctx context.Context
	// conf differs from current, the session's, within a frame that keeps its own settings.
	conf, current *conf.Query
	catalog       Catalog

	lastID           ir.ID
	leaves           int
	planDepth        int
	callDepth        int
	variables        map[string]*plan.Literal
	viewDepth        int
	onlyViews        map[string]plan.Relation
	exprDepth        int
	exprNodes        int
	volatiles        int
	foldedConditions int
	finished         int
	shared           map[sharedKey]*sharedScope
	views            map[string]plan.Relation
	functions        map[string]*plan.Function
	origins          origins
	files            []table.File
	seeds            seeds
	// reach is the outermost level of subquery that the relation being analyzed has referred to.
	reach int
	// fingerprints gathers the fingerprints of the inputs of that relation. It is nil with no cache.
	fingerprints *fingerprinter
}

// env is what a relation can see besides its inputs.
type env struct {
	params plan.Params
	tables *binding
	bound  *plan.WithViews
	outer  *outerScope
	// arguments is set in the body of a SQL function.
	arguments *arguments
	// level counts the subqueries and recursive CTEs around the relation.
	level int
	// These are correlations() and outerUses() before the relation's input was analyzed.
	correlationsBefore, outerUsesBefore int
}

func newAnalyzer(ctx context.Context, c *conf.Query, catalog Catalog) *analyzer {
	return &analyzer{ctx: ctx, conf: c, current: c, catalog: catalog, lastID: catalog.ReservedIDs(), onlyViews: catalog.OnlyViews(),
		shared: map[sharedKey]*sharedScope{}, views: map[string]plan.Relation{}, functions: map[string]*plan.Function{},
		variables: map[string]*plan.Literal{},
		seeds:     seeds{PCG: rand.NewPCG(rand.Uint64(), 0), borrowed: true}}
}

// Analyze resolves rel.
func Analyze(ctx context.Context, rel plan.Relation, c *conf.Query, catalog Catalog) (*Result, error) {
	a := newAnalyzer(ctx, c, catalog)
	if catalog.HasCache() {
		a.fingerprints = &fingerprinter{}
	}
	s, err := a.relation(rel, env{})
	if err != nil {
		return nil, err
	}
	return &Result{
		Query: ir.Query{Rel: s.rel, Columns: refs(s.columns), LastID: a.lastID},
		Views: a.views, Functions: a.functions, Variables: a.variables, Fingerprint: s.fingerprint, Files: a.files,
	}, nil
}

func (a *analyzer) resolve(rel plan.Relation, e env) (*scope, error) {
	switch r := rel.(type) {
	case *plan.Failed:
		return nil, r.Err
	case *plan.Read:
		return a.read(r)
	case *plan.Local:
		return a.local(r), nil
	case *plan.Range:
		return a.count(r.Start, r.End, r.Step, r.Partitions)
	case *plan.OneRow:
		return &scope{rel: &ir.Values{}}, nil
	case *plan.Values:
		return a.values(r, e)
	case *plan.TableFunc:
		return a.tableFunc(r, e)
	case *plan.Table:
		return a.table(r, e)
	case *plan.SQL:
		return a.sql(r, e)
	case *plan.WithViews:
		return a.sealed(r.Input, env{bound: r, level: e.level})
	case *plan.InStatement:
		return a.withContext(r.Input, r.Statement, e)
	case *plan.With:
		return a.with(r, e)
	case *plan.Join:
		return a.join(r, e)
	case *plan.SetOp:
		return a.setOp(r, e)
	case *plan.Transform:
		return a.transform(r, e)
	case *plan.Covariance, *plan.Correlation, *plan.Quantiles, *plan.Crosstab, *plan.FrequentItems, *plan.SampleBy, *plan.Transpose,
		*plan.Overview:
		return a.statistic(r, e)
	default:
	}
	inputs := rel.Inputs()
	if len(inputs) != 1 {
		return nil, sparkerr.Internal("the analyzer has no case for %T", rel)
	}
	e.correlationsBefore, e.outerUsesBefore = e.correlations(), e.outerUses()
	in, err := a.relation(inputs[0], e)
	if err != nil {
		return nil, err
	}
	return a.unary(rel, &resolver{analyzer: a, env: e, in: in})
}

func (a *analyzer) unary(rel plan.Relation, x *resolver) (*scope, error) {
	switch r := rel.(type) {
	case *plan.Select:
		return x.selectBlock(r)
	case *plan.Project:
		return x.selectBlock(&plan.Select{Items: r.Exprs})
	case *plan.WithColumns:
		return x.withColumns(r)
	case *plan.Rename:
		return x.rename(r), nil
	case *plan.ToDF:
		return x.toDF(r)
	case *plan.Drop:
		return x.drop(r)
	case *plan.As:
		return x.as(r)
	case *plan.Filter:
		return x.filter(r)
	case *plan.Sort:
		return x.sort(r)
	case *plan.Limit:
		return x.limit(r)
	case *plan.Tail:
		return x.tail(r)
	case *plan.Deduplicate:
		return x.deduplicate(r)
	case *plan.Sample:
		if err := x.checkUncorrelated("under a sample"); err != nil {
			return nil, err
		}
		return x.sample(r)
	case *plan.Repartition:
		return x.repartition(r)
	case *plan.Hint:
		return x.hint(r)
	case *plan.Aggregate:
		return x.aggregate(r)
	case *plan.LateralView:
		return x.lateralView(r)
	case *plan.Pivot:
		return x.sqlPivot(r)
	case *plan.Unpivot:
		if err := x.checkUncorrelated("under UNPIVOT"); err != nil {
			return nil, err
		}
		return x.unpivot(r)
	case *plan.FillNull:
		return x.fillNull(r)
	case *plan.DropNull:
		return x.dropNull(r)
	case *plan.Replace:
		return x.replace(r)
	case *plan.Conform:
		return x.conform(r)
	case *plan.Summary:
		return x.summary(r)
	case *plan.Correlation, *plan.Covariance, *plan.Crosstab, *plan.Encoded, *plan.Failed, *plan.FrequentItems, *plan.InStatement,
		*plan.Join, *plan.Local, *plan.OneRow, *plan.Quantiles, *plan.Range, *plan.Read, *plan.SQL, *plan.SampleBy, *plan.SetOp,
		*plan.Table, *plan.TableFunc, *plan.Transform, *plan.Transpose, *plan.Values, *plan.With, *plan.WithViews, *plan.Overview:
		// These are for resolve, or for another engine.
	}
	return nil, sparkerr.Internal("the analyzer has no case for %T", rel)
}

func tooLarge(format string, args ...any) error {
	return sparkerr.New("FAILED_TO_PARSE_TOO_COMPLEX", format, args...)
}

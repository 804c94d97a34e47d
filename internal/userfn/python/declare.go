package python

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"sync"
	"weak"

	"github.com/iskra-data/iskra/internal/connect/pb"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// udf is a function as PySpark sends it.
type udf struct {
	Name     string
	EvalType int32
	// Command is the pickle of the function and its result type.
	Command []byte
	// Version is the major and minor version of the Python that pickled it.
	Version  string
	Result   types.Type
	Volatile bool
}

// PySpark's eval types.
const (
	plainRows          = 100
	arrowRows          = 101
	pandasScalar       = 200
	pandasGroup        = 201
	pandasAggregate    = 202
	pandasIterator     = 204
	pandasMap          = 205
	pandasCogroup      = 206
	arrowMap           = 207
	arrowGroup         = 209
	arrowCogroup       = 210
	arrowGroupBatches  = 215
	pandasGroupBatches = 216
	arrowScalar        = 250
	arrowIterator      = 251
	arrowAggregate     = 252
	plainTable         = 300
	arrowTable         = 301
	// rddStage is the shim's own. Its function takes a partition's number and its batches.
	rddStage = 9000
)

// plainModules names the worker's module for each eval type that needs no pandas.
var plainModules = map[int32]string{plainRows: "iskra_rows",
	plainTable: "iskra_tables", arrowTable: "iskra_tables", rddStage: "iskra_stages"}

// function returns a scalar or aggregate function.
func (p *Pool) function(m *pb.CommonInlineUserDefinedFunction) (*plan.Function, error) {
	u, err := decodeUDF(m)
	if err != nil {
		return nil, err
	}
	switch u.EvalType {
	case plainRows, arrowRows, pandasScalar, pandasIterator, arrowScalar, arrowIterator, pandasAggregate, arrowAggregate:
		return intern(p, u, p.newFunction), nil
	}
	return nil, sparkerr.Unsupported("a Python function of eval type %d as a column", u.EvalType)
}

func (p *Pool) transform(m *pb.CommonInlineUserDefinedFunction, inputs int) (*transform.Func, error) {
	u, err := decodeUDF(m)
	if err != nil {
		return nil, err
	}
	takes := 0
	switch u.EvalType {
	case rddStage, pandasMap, arrowMap, pandasGroup, arrowGroup, pandasGroupBatches, arrowGroupBatches:
		takes = 1
	case pandasCogroup, arrowCogroup:
		takes = 2
	}
	if _, ok := u.Result.(*types.Struct); !ok || takes != inputs {
		return nil, sparkerr.Unsupported("a Python function of eval type %d from %d DataFrames to %s", u.EvalType, inputs, u.Result)
	}
	return intern(p, u, p.newTransform), nil
}

// declaration lasts as long as some plan has its value.
type declaration[T any] struct {
	value   weak.Pointer[T]
	program *program
}

// intern returns the same value for the same function. PySpark sends a function again with each
// plan, while the cache and GROUP BY know a function by its address.
func intern[T any](p *Pool, u udf, build func(udf, *program) *T) (value *T) {
	code, from := splitClient(u.Command)
	u.Command = nil
	key := fmt.Sprintf("%x %q %d %q %v %v", sha256.Sum256(code), u.Name, u.EvalType, u.Version, u.Volatile, u.Result)
	var d declaration[T]
	if found, ok := p.declared.Load(key); ok {
		d = found.(declaration[T])
		value = d.value.Value()
	}
	if value == nil {
		d.program = &program{module: "iskra_batches", code: code, version: u.Version, imports: []string{"pyspark.worker", "pandas"}}
		if module := plainModules[u.EvalType]; module != "" {
			d.program.module, d.program.imports = module, []string{"pyspark"}
		}
		p.spoolCode(d.program)
		value = build(u, d.program)
		d.value = weak.Make(value)
		p.declared.Store(key, d)
		runtime.AddCleanup(value, func(all *sync.Map) { all.CompareAndDelete(key, d) }, &p.declared)
		if p.options.FollowClient && from != nil {
			p.holdBroadcasts(d.program, from.Broadcasts)
		}
	}
	if p.options.FollowClient {
		d.program.client.Store(from)
	}
	p.warm(d.program)
	return value
}

package python

import (
	"crypto/sha256"
	"fmt"
	"runtime"
	"sync"
	"weak"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/transform"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// UDF is a function as PySpark sends it.
type UDF struct {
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
)

// Function returns a scalar or aggregate function.
func (p *Pool) Function(u UDF) (*plan.Function, error) {
	switch u.EvalType {
	case plainRows, arrowRows, pandasScalar, pandasIterator, arrowScalar, arrowIterator, pandasAggregate, arrowAggregate:
		return intern(p, u, p.newFunction), nil
	}
	return nil, sparkerr.Unsupported("a Python function of eval type %d as a column", u.EvalType)
}

// Transform returns a function for applyInPandas, mapInPandas, a cogroup, or their Arrow forms.
func (p *Pool) Transform(u UDF) (*transform.Func, error) {
	switch u.EvalType {
	case pandasMap, arrowMap, pandasGroup, arrowGroup, pandasGroupBatches, arrowGroupBatches, pandasCogroup, arrowCogroup:
		if _, ok := u.Result.(*types.Struct); !ok {
			return nil, sparkerr.New("UNEXPECTED_INPUT_TYPE", "The function `%s` must return a struct, not %s.", u.Name, u.Result)
		}
		return intern(p, u, p.newTransform), nil
	}
	return nil, sparkerr.Unsupported("a Python function of eval type %d on a DataFrame", u.EvalType)
}

// declaration lasts as long as some plan has its value.
type declaration[T any] struct {
	value   weak.Pointer[T]
	program *program
}

// intern returns the same value for the same function. PySpark sends a function again with each
// plan, while the cache and GROUP BY know a function by its address.
func intern[T any](p *Pool, u UDF, build func(UDF, *program) *T) (value *T) {
	code, from := splitClient(u.Command)
	u.Command = nil
	key := fmt.Sprintf("%x %q %d %q %v", sha256.Sum256(code), u.Name, u.EvalType, u.Version, u.Volatile)
	var d declaration[T]
	if found, ok := p.declared.Load(key); ok {
		d = found.(declaration[T])
		value = d.value.Value()
	}
	if value == nil {
		d.program = &program{module: "iskra_batches", code: code, version: u.Version, imports: []string{"pyspark.worker", "pandas"}}
		if u.EvalType == plainRows {
			d.program.module, d.program.imports = "iskra_rows", []string{"pyspark"}
		}
		value = build(u, d.program)
		d.value = weak.Make(value)
		p.declared.Store(key, d)
		runtime.AddCleanup(value, func(all *sync.Map) { all.CompareAndDelete(key, d) }, &p.declared)
	}
	if p.options.FollowClient {
		d.program.client.Store(from)
	}
	p.warm(d.program)
	return value
}

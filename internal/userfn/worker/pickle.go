package worker

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/types"
)

//go:embed shim.py
var shim string

// Kind says which of the functions of shim.py Spark is to call.
type Kind struct {
	name string
	// EvalType is PySpark's number for the way of calling it.
	EvalType int32
}

// The kinds. Describe needs no job: it gives the executor's operating system and processor, as Python names them.
var (
	Scalar    = Kind{"scalar", 250}
	Aggregate = Kind{"aggregate", 252}
	Partition = Kind{"partition", 207}
	Describe  = Kind{"describe", 250}
)

// PythonFunction is a job in the guise of one of PySpark's functions.
type PythonFunction struct {
	Kind   Kind
	Name   string
	Job    *Job
	Result types.Type
	// Program is the name of the worker among the session's files.
	Program string
	// Zone is the session's time zone, for as long as none has been set.
	Zone string
	// Env has the worker's [Variables]. Spark applies them only if they are set when the cluster starts.
	Env []string
}

// loader runs the shim once in each Python process, and calls its make.
const loader = `(
	sys := __import__("sys"),
	name in sys.modules or (module := type(sys)(name), exec(compile(source, "shim.py", "exec"), vars(module)), sys.modules.update({name: module})),
	sys.modules[name].make(config, job),
)[-1]`

// Pickle returns the command of a PythonUDF. It is the call eval(loader, {…}) in pickle's protocol 2,
// which holds no bytecode and so suits any version of Python.
func (f PythonFunction) Pickle() []byte {
	if f.Job == nil {
		f.Job = &Job{}
	}
	config, _ := json.Marshal(map[string]string{
		"kind": f.Kind.name, "name": f.Name, "key": f.Job.key, "program": f.Program, "zone": f.Zone,
		"env": strings.Join(f.Env, "\x00"), "result": parser.TypeJSON(columns(f.Result)),
	})
	module := fmt.Sprintf("iskra_shim_%.8x", sha256.Sum256([]byte(shim)))
	const protocol2, global, emptyDict, mark, setItems, pair, reduce, stop = "\x80\x02", "c", "}", "(", "u", "\x86", "R", "."

	p := appendString([]byte(protocol2+global+"builtins\neval\n"), loader)
	p = append(p, emptyDict+mark...)
	for _, s := range []string{"name", module, "source", shim, "config", string(config), "job", string(f.Job.text)} {
		p = appendString(p, s)
	}
	return append(p, setItems+pair+reduce+stop...)
}

func appendString(pickle []byte, s string) []byte {
	return append(binary.LittleEndian.AppendUint32(append(pickle, 'X'), uint32(len(s))), s...)
}

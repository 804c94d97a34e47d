package worker

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/userfn/declarations"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Job is a function with its parameters, encoded for a worker.
type Job struct {
	key, shown string
	text       []byte
}

// description is a Job's content.
type description struct {
	// Declared is the function's name in the registry, and Shown the one that users know.
	Declared, Shown string
	Parameter       []byte  `json:",omitempty"`
	Groups          *Groups `json:",omitempty"`
}

// NewJob returns the job that runs a scalar or aggregate function, or with groups a transform.
// It refuses a function that a worker would not find, or would run on other data than this process has.
func NewJob(shown string, ref declarations.Ref, groups *Groups) (*Job, error) {
	declared, err := ref.Declaration.Name(shown)
	if err != nil {
		return nil, err
	}
	if err := checkProgram(shown, ref.Declaration); err != nil {
		return nil, err
	}
	d := description{Declared: declared, Shown: shown, Groups: groups}
	if ref.Parameter != nil {
		batch := &vector.Batch{Len: 1, Columns: []*vector.Vector{ref.Parameter}}
		if d.Parameter, err = encodeRows(columns(ref.Declaration.ParameterType), batch); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(d)
	sum := sha256.Sum256(text)
	return &Job{hex.EncodeToString(sum[:]), shown, text}, err
}

// find returns the function that d describes.
func find[F any](d *description) (f F, err error) {
	declaration := declarations.Find(d.Declared)
	if declaration == nil {
		return f, sparkerr.New("FAILED_EXECUTE_UDF",
			"The worker does not declare the function %s (%s). "+
				"Build it from the same source as the client, and declare the function unconditionally.",
			d.Shown, d.Declared)
	}
	var parameter *vector.Vector
	if declaration.ParameterType != nil {
		_, batches, err := decodeRows(columns(declaration.ParameterType), d.Parameter)
		if err != nil {
			return f, err
		}
		parameter = batches[0].Columns[0]
	}
	built, err := declaration.Build(parameter)
	if err != nil {
		return f, err
	}
	f, ok := built.(F)
	if !ok {
		return f, fmt.Errorf("the worker declares it as a %T", built)
	}
	return f, nil
}

// Schema is a schema that can be part of a Job.
type Schema struct{ *types.Struct }

// MarshalJSON returns Spark's JSON for the schema.
func (s Schema) MarshalJSON() ([]byte, error) { return []byte(parser.TypeJSON(s.Struct)), nil }

// UnmarshalJSON is the inverse of MarshalJSON.
func (s *Schema) UnmarshalJSON(text []byte) error {
	t, err := parser.TypeOrJSON(string(text))
	s.Struct, _ = t.(*types.Struct)
	return err
}

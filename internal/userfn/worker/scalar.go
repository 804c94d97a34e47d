package worker

import (
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// scalar runs a scalar or aggregate function on one frame of arguments a call.
//
// Spark passes a Python function its arguments as they are, and SQL text can call it, so only the worker can check their types.
type scalar struct {
	*plan.Function
	name string
	// run is the kernel for arguments of the types given, which it takes as the types wanted.
	run    kernel.Func
	given  *types.Struct
	wanted []types.Type
}

func scalarTask(d *description) (task, error) {
	f, err := find[*plan.Function](d)
	return (&scalar{Function: f, name: d.Shown}).answer, err
}

func (s *scalar) answer(c *call) error {
	given, batches, err := c.receive(nil)
	if err != nil || given == nil {
		return err
	}
	if s.given == nil || !types.Equal(s.given, given) {
		if err := s.bind(given); err != nil {
			return err
		}
	}
	for _, b := range batches {
		for i, arg := range b.Columns {
			if b.Columns[i], err = convert(arg, s.wanted[i], c.zone); err != nil {
				return err
			}
		}
		out := vector.New(s.Result, b.Len)
		if err := s.run(b.Columns, out); err != nil {
			return err
		}
		b.Columns = []*vector.Vector{out}
	}
	return c.send(columns(s.Result), batches...)
}

func (s *scalar) bind(given *types.Struct) (err error) {
	s.given = nil
	args := given
	if s.Aggregate {
		args = given.Fields[0].Type.(*types.Array).Elem.(*types.Struct)
	}
	if len(args.Fields) != len(s.Params) {
		return sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The function `%s` takes %d arguments, and was given %d.", s.name, len(s.Params), len(args.Fields))
	}
	s.wanted = slices.Clone(s.Params)
	for i, arg := range args.Fields {
		if s.wanted[i] == nil {
			s.wanted[i] = arg.Type
		} else if !coerce.Passes(arg.Type, s.wanted[i], strings.EqualFold) {
			return sparkerr.New("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE",
				"Parameter %d of `%s` takes a %q, and was given a %q. Cast it, or change the function's signature.",
				i+1, s.name, types.SQL(s.wanted[i]), types.SQL(arg.Type))
		}
	}
	if s.Aggregate {
		s.wanted = []types.Type{&types.Array{Elem: columns(s.wanted...)}}
	}
	if s.run, err = s.Bind(s.wanted); err == nil {
		s.run, s.given = kernel.Blamed(s.name, s.run), given
	}
	return err
}

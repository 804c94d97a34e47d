package fugue

import (
	"errors"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// using is a USING clause.
type using struct {
	plan.Origin
	Function
	name, params string
}

func (c *compiler) using() using {
	c.expect("USING")
	u := using{Origin: c.origin(), name: c.name()}
	for c.is(0, ".", ":") {
		u.name += c.next().Text + c.name()
	}
	if c.config.Resolve != nil {
		var err error
		u.Function, err = c.config.Resolve(c.ctx, u.name)
		c.check(u.Origin, err)
	}
	if u.Transform == nil && u.Process == nil {
		c.fail(u.Origin, "UNRESOLVED_ROUTINE", "There is no function `%s` for USING.", u.name)
	}
	u.params = c.encodedArguments()
	return u
}

// zip is frames that a transform takes together.
type zip struct {
	inputs  []*step
	kind    plan.JoinType
	by      []column
	presort []*plan.SortOrder
	tokens  []token
}

func (c *compiler) zip() *step {
	start, o, z := c.pos, c.originOf(c.next()), &zip{}
	if !c.atInput() {
		c.unexpected("a frame")
	}
	z.inputs, _ = c.inputs(o)
	if c.accept("CROSS") {
		z.kind = plan.CrossJoin
	} else if !c.accept("INNER") && c.accept("LEFT", "RIGHT", "FULL") {
		z.kind = map[string]plan.JoinType{"LEFT": plan.LeftJoin, "RIGHT": plan.RightJoin, "FULL": plan.FullJoin}[c.peek(-1).Text]
		c.expect("OUTER")
	}
	if at := c.origin(); c.accept("BY") {
		z.by = c.columns()
		if z.kind == plan.CrossJoin {
			c.fail(at, syntaxError, "A CROSS zip has no keys.")
		}
	}
	z.presort = c.presort()
	z.tokens = c.tokens[start:c.pos]
	c.checkPresort(z.by, z.presort)
	for _, input := range z.inputs {
		c.plain(o, input)
	}
	return &step{origin: o, zip: z}
}

func (z *zip) sides() []plan.TransformSide {
	return apply(z.inputs, func(input *step) plan.TransformSide {
		return plan.TransformSide{Input: input.rel, Keys: apply(z.by, column.attr), Presort: z.presort}
	})
}

// transform parses TRANSFORM or OUTTRANSFORM.
func (c *compiler) transform() *step {
	o, effect := c.origin(), c.next().Text == "OUTTRANSFORM"
	inputs, _ := c.inputs(o)
	if len(inputs) != 1 {
		c.fail(o, syntaxError, "A transform has one input. To pass several frames, ZIP them.")
	}
	parts, z := c.prepartition(), inputs[0].zip
	if z == nil {
		z = &zip{inputs: inputs, by: parts.by, presort: parts.presort}
	} else if len(parts.by) > 0 || len(parts.presort) > 0 {
		c.refuse(parts.Origin, "BY or PRESORT after ZIP; give them in the ZIP")
	}
	u, schema := c.using(), ""
	if u.Transform == nil {
		c.fail(u.Origin, invalidValue, "The function `%s` takes whole frames. Use it with PROCESS, OUTPUT or CREATE.", u.name)
	}
	if !effect && c.accept("SCHEMA") {
		schema = c.schemaText()
	}
	if c.is(0, "CALLBACK") {
		c.refuse(c.origin(), "CALLBACK")
	}
	perRow := parts.perRow && inputs[0].zip == nil
	parts.countsRows = parts.countsRows && !perRow
	return c.add(&step{origin: o, inputs: parts.reads(z.inputs...), zipped: z.tokens, varies: true, effect: effect, severs: effect,
		build: func(r *run) (_ plan.Relation, err error) {
			node := &plan.Transform{Node: plan.NewNode(u.Origin), Zip: z.kind, Partitions: -1, Spread: parts.spread,
				Sides: z.sides(), Func: u.Transform, Schema: schema, Params: u.params}
			if !perRow {
				node.Partitions, err = parts.partitions(r, z.inputs...)
			}
			if err != nil || !effect {
				return node, err
			}
			_, err = r.count(o, node)
			return nil, err
		}})
}

// process parses PROCESS, OUTPUT or CREATE USING.
func (c *compiler) process() *step {
	o, keyword := c.origin(), c.next().Text
	var inputs []*step
	var names []string
	var parts partitioning
	if keyword != "CREATE" {
		inputs, names = c.inputs(o)
		parts = c.prepartition()
	}
	u := c.using()
	if u.Process == nil {
		c.fail(u.Origin, invalidValue, "The function `%s` takes groups of rows. Use it with TRANSFORM or OUTTRANSFORM.", u.name)
	}
	var schema *types.Struct
	if keyword != "OUTPUT" && c.accept("SCHEMA") {
		schema = c.schema()
	}
	return c.add(&step{origin: o, inputs: parts.reads(inputs...), effect: true, severs: keyword == "OUTPUT", varies: true,
		build: func(r *run) (plan.Relation, error) {
			call := Call{Names: names, Params: u.params}
			for _, input := range inputs {
				rel, err := parts.arrange(r, input)
				if err != nil {
					return nil, err
				}
				call.Inputs = append(call.Inputs, rel)
			}
			rel, err := u.Process(r.ctx, call)
			switch {
			case err != nil:
				return nil, u.failed(err)
			case keyword == "OUTPUT":
				return nil, nil
			case rel == nil:
				return nil, u.Blame(sparkerr.New(invalidValue, "The function `%s` gave no frame, which %s needs.", u.name, keyword))
			case schema != nil:
				rel = conform(o, rel, schema)
			}
			return rel, nil
		}})
}

// failed names the function in its error. One of Spark's errors keeps its condition.
func (u using) failed(err error) error {
	failure := sparkerr.New("FAILED_EXECUTE_UDF", "The function `%s` failed: %w", u.name, err)
	if known, ok := errors.AsType[*sparkerr.Error](err); ok {
		failure.Condition, failure.Position = known.Condition, known.Position
		failure.Message = strings.Replace(failure.Message, known.Error(), known.Message, 1)
	}
	return blame(u.Origin, failure)
}

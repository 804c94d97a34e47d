package fugue

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/opaque"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/sql/repeatable"
)

// compiler turns statements into steps.
type compiler struct {
	cursor
	program
	ctx    context.Context
	config *Config
	// variables has lower-case keys, since SQL cannot tell names apart by case.
	variables map[string]variable
	// loads holds the steps that read files, by path, so that a later SAVE can tell whose it would remove.
	loads map[string][]*step
}

type variable struct {
	name string
	*step
}

func compile(ctx context.Context, script string, config *Config) (_ *program, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case failure:
			err = r.err
		default:
			panic(r)
		}
	}()
	c := &compiler{cursor: cursor{script: script, params: config.Params}, program: program{yields: map[string]*step{}},
		ctx: ctx, config: config, variables: map[string]variable{}, loads: map[string][]*step{}}
	c.scan()
	for _, name := range slices.Sorted(maps.Keys(config.Frames)) {
		frame := config.Frames[name]
		c.assign(plan.Origin{}, name, c.add(&step{origin: frame.Where(), given: name, varies: !repeatable.Is(frame),
			build: func(*run) (plan.Relation, error) { return frame, nil }}))
	}
	for c.peek(0).Kind != parser.End {
		if !c.accept(";") {
			c.statement()
		}
	}
	return &c.program, nil
}

func (c *compiler) statement() {
	switch {
	case c.atAssignment(0):
		o, name := c.origin(), c.name()
		c.expect("=")
		c.last = c.suffixed(c.query(), name)
		c.assign(o, name, c.last)
	case c.is(0, "PRINT"):
		c.print()
	case c.is(0, "SAVE") && !c.is(1, "AND"):
		c.save()
	case c.is(0, "OUTPUT"):
		c.process()
	case c.is(0, "OUTTRANSFORM"):
		c.transform()
	default:
		c.last = c.suffixed(c.query(), "")
	}
}

func (c *compiler) atAssignment(i int) bool {
	return c.isName(i) && c.is(i+1, "=") && (c.is(i+2, "(", "SUB") || c.atBody(i+2))
}

// atBody reports whether a statement that gives a frame starts i places ahead.
func (c *compiler) atBody(i int) bool {
	return c.isSQL(i, "SELECT", "WITH") || c.is(i, frameKeywords...)
}

func (c *compiler) assign(o plan.Origin, name string, s *step) {
	key := strings.ToLower(name)
	if old, ok := c.variables[key]; ok && old.name != name {
		c.refuse(o, "frames whose names differ only in case, as `%s` and `%s` do", old.name, name)
	}
	c.variables[key] = variable{name, s}
}

// frame parses a statement that gives a frame and is not a SELECT.
func (c *compiler) frame() *step {
	start := c.pos
	s := c.frameRule()()
	s.tokens = c.tokens[start:c.pos]
	return s
}

func (c *compiler) frameRule() func() *step {
	switch c.peek(0).Text {
	case "CREATE":
		if c.is(1, "USING") {
			return c.process
		}
		return c.create
	case "PROCESS":
		return c.process
	case "TRANSFORM":
		return c.transform
	case "ZIP":
		return c.zip
	case "LOAD":
		return c.load
	case "SAVE":
		if !c.is(1, "AND") {
			c.fail(c.origin(), syntaxError, "SAVE gives no frame. Write SAVE AND USE.")
		}
		return c.save
	case "RENAME":
		return c.rename
	case "ALTER":
		return c.alter
	case "DROP":
		if c.is(1, "ROWS") {
			return c.dropRows
		}
		return c.dropColumns
	case "FILL":
		return c.fillNulls
	case "SAMPLE":
		return c.sample
	case "TAKE":
		return c.take
	}
	c.refuse(c.origin(), "CONNECT; every SELECT runs on the session's engine")
	return nil
}

// suffixed parses any checkpoint, BROADCAST and YIELD after s, which is to get the given name or none.
func (c *compiler) suffixed(s *step, name string) *step {
	if c.is(0, "LAZY", "PERSIST", "WEAK", "STRONG", "DETERMINISTIC", "CHECKPOINT") {
		s = c.checkpoint(s)
	}
	if o := c.origin(); c.accept("BROADCAST") {
		s = c.derive(o, s, func(_ *run, in plan.Unary) (plan.Relation, error) {
			return &plan.Hint{Unary: in, Name: "broadcast"}, nil
		})
	}
	if c.is(0, "YIELD") {
		s = c.yield(s, name)
	}
	return s
}

func (c *compiler) yield(s *step, name string) *step {
	o := c.originOf(c.next())
	if c.is(0, "TABLE", "VIEW") {
		c.refuse(o, "YIELD %s; use YIELD DATAFRAME or YIELD FILE", c.peek(0).Text)
	}
	if c.accept("LOCAL") {
		c.expect("DATAFRAME")
	} else if c.expect("DATAFRAME", "FILE") == "FILE" {
		s = c.yieldFile(o, s)
	}
	if c.accept("AS") {
		name = c.name()
	}
	if name == "" {
		c.fail(o, syntaxError, "YIELD needs a name: assign the frame, or add AS name.")
	} else if c.yields[name] != nil {
		c.fail(o, "DUPLICATE_KEY", "The name `%s` is yielded twice.", name)
	}
	c.yields[name] = c.plain(o, s)
	return s
}

// atInput reports whether a frame's name or a statement in parentheses comes next.
func (c *compiler) atInput() bool {
	return c.is(0, "(") || c.isName(0) && !isKeyword(c.peek(0).Text) && !c.isSQL(0, "SELECT", "WITH")
}

func (c *compiler) input() *step {
	o := c.origin()
	if c.accept("(") {
		s := nested(&c.cursor, func() *step { return c.suffixed(c.query(), "") })
		c.expect(")")
		return s
	} else if !c.atInput() {
		c.unexpected("a frame")
	}
	name := c.name()
	v, ok := c.variables[strings.ToLower(name)]
	if !ok {
		c.fail(o, "TABLE_OR_VIEW_NOT_FOUND", "There is no frame named `%s`.", name)
	} else if c.is(0, "[") {
		c.refuse(c.origin(), "picking from the outputs of a SUB module")
	}
	return v.step
}

// inputs parses `a, b` or `x:a, y=b`. With none there, it returns the last frame.
func (c *compiler) inputs(o plan.Origin) (steps []*step, names []string) {
	if !c.atInput() {
		return []*step{c.lastFrame(o)}, []string{""}
	}
	steps = list(&c.cursor, func() *step {
		name := ""
		if c.is(1, ":", "=") {
			at := c.origin()
			name = c.name()
			if slices.Contains(names, name) {
				c.fail(at, "DUPLICATE_KEY", "Two inputs are named `%s`.", name)
			}
			c.next()
		}
		names = append(names, name)
		return c.input()
	})
	return steps, names
}

// from parses an optional FROM clause.
func (c *compiler) from(o plan.Origin) *step {
	if c.accept("FROM") {
		return c.input()
	}
	return c.lastFrame(o)
}

func (c *compiler) lastFrame(o plan.Origin) *step {
	if c.last == nil {
		c.fail(o, "TABLE_OR_VIEW_NOT_FOUND", "This statement names no frame, and none comes before it.")
	}
	return c.last
}

// plain returns s, unless that is the result of ZIP.
func (c *compiler) plain(o plan.Origin, s *step) *step {
	if s.zip != nil {
		c.refuse(o, "any use of zipped frames but TRANSFORM and OUTTRANSFORM")
	}
	return s
}

func (c *compiler) add(s *step) *step {
	for _, input := range s.inputs {
		c.plain(s.origin, input)
	}
	c.steps = append(c.steps, s)
	return s
}

// derive adds a step that has one input.
func (c *compiler) derive(o plan.Origin, input *step, build func(*run, plan.Unary) (plan.Relation, error)) *step {
	return c.add(&step{origin: o, inputs: []*step{input}, build: func(r *run) (plan.Relation, error) {
		return build(r, unary(o, input.rel))
	}})
}

func (c *compiler) print() {
	o, request := c.originOf(c.next()), Print{Rows: 10, Count: -1}
	named := c.atInput() && !c.atAssignment(0)
	if c.isNumber(0) {
		request.Rows = c.rowCount()
		c.expect("ROWS", "ROW")
		named = c.accept("FROM")
		if named && !c.atInput() {
			c.unexpected("a frame")
		}
	} else if c.accept("FROM") {
		named = true
		if !c.atInput() {
			c.unexpected("a frame")
		}
	}
	var inputs []*step
	if named {
		inputs, _ = c.inputs(o)
	} else {
		inputs = []*step{c.lastFrame(o)}
	}
	counted := c.accept("ROWCOUNT")
	if c.accept("TITLE") {
		request.Title = c.text()
	}
	if c.config.Print == nil {
		c.check(o, opaque.Misuse("The script has nowhere to print."))
	}
	for i, input := range inputs {
		request := request
		if i > 0 {
			request.Title = ""
		}
		s := c.add(&step{origin: o, inputs: []*step{input}, effect: true, severs: true, build: func(r *run) (_ plan.Relation, err error) {
			request.Frame = input.rel
			if counted {
				if request.Count, err = r.count(o, input.rel); err != nil {
					return nil, blame(input.origin, err)
				}
			}
			// An error with no place of its own lies in the frame, and not in PRINT.
			return nil, blame(input.origin, r.Print(r.ctx, request))
		}})
		if counted {
			s.inputs = append(s.inputs, input)
		}
	}
}

package builtin

import (
	"math/rand/v2"

	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/kernel/collection"
	"github.com/iskra-data/iskra/internal/kernel/random"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// A call with a seed is a function of the row's index. One without needs no index, so its rows may come in any order.
func randomFuncs() []Func {
	const traits = Safe | Volatile | NeedsRowIndex
	seed := Param{Name: "seed", Type: coerce.Only(coerce.OneOf(Int, Long)), Optional: true}
	return []Func{{
		Name:     "rand",
		Aliases:  []string{"random"},
		Doc:      "returns a random number from 0 up to but not including 1.",
		Params:   []Param{seed},
		Result:   randomResult(Always(types.Double)),
		Nulls:    NeverNull,
		Lower:    randomDouble,
		Display:  Named("rand"),
		Traits:   traits,
		Examples: []Example{{"rand(1)", "0.6363787615254752"}},
	}, {
		Name:     "randn",
		Doc:      "returns a random number from the standard normal distribution.",
		Params:   []Param{seed},
		Result:   randomResult(Always(types.Double)),
		Nulls:    NeverNull,
		Lower:    lowerRandn,
		Traits:   traits,
		Examples: []Example{{"randn(1)", "1.6845611254444919"}},
	}, {
		Name: "uniform",
		Doc:  "returns a random number between min and max, which is an integer if both of them are.",
		Params: []Param{{Name: "min", Type: coerce.Only(Numeric), Const: true},
			{Name: "max", Type: coerce.Only(Numeric), Const: true}, seed},
		Result: randomResult(uniformType),
		Nulls:  NeverNull,
		Lower: func(c *Call) ducksql.Expr {
			return c.Cast(Typed(ducksql.T("$1 + ($2 - $1) * $3", c.SQL(0), c.SQL(1), randomDouble(c)), types.Double), c.Type).SQL
		},
		Traits:   traits &^ Safe,
		Examples: []Example{{"uniform(0, 10, 1)", "6"}},
	}, {
		Name:     "randstr",
		GoName:   "RandStr",
		Doc:      "returns a string of length random letters and digits.",
		Params:   []Param{{Name: "length", Type: Int, Const: true}, seed},
		Result:   randomResult(randstrType),
		Nulls:    NeverNull,
		Lower:    lowerRandstr,
		Traits:   traits,
		Examples: []Example{{"randstr(10, 1)", "fYxVfArnv7"}},
	}, {
		Name:     "uuid",
		GoName:   "UUID",
		Doc:      "returns a random UUID of version 4.",
		Params:   []Param{{Name: "seed", Optional: true}},
		Result:   uuidResult,
		Nulls:    NeverNull,
		Lower:    lowerUUID,
		Display:  func(*Call, []string) string { return "uuid()" },
		Traits:   traits,
		Examples: []Example{{"length(uuid())", "36"}},
	}}
}

// randomResult leaves the seed, if the call has one, in its State as an int64.
func randomResult(result func(*Call) (types.Type, error)) func(*Call) (types.Type, error) {
	return func(c *Call) (types.Type, error) {
		last := len(c.Func.Params) - 1
		if last == len(c.Args) {
			if c.Seed != nil {
				c.State = *c.Seed
			}
			return result(c)
		}
		if last == 0 && !c.Args[0].constant() {
			return nil, sparkerr.New("SEED_EXPRESSION_IS_UNFOLDABLE", "The seed of `%s` must be a constant.", c.Name)
		}
		value, err := c.Const(last)
		if err != nil {
			return nil, err
		}
		if n, ok := value.(int32); ok {
			value = int64(n)
		}
		c.State, _ = value.(int64) // a null is 0
		return result(c)
	}
}

// randomRows returns a kernel's call on the row's index, or on 0 if the call has no seed.
func randomRows(c *Call, t types.Type, run kernel.Func) ducksql.Expr {
	if c.State == nil {
		return c.Go(run, t, ducksql.Lit(int64(0)))
	}
	return c.Go(run, t, c.RowIndex())
}

// randomStates returns, for a batch of randomRows, the generator for each row that takes the given number of steps.
func randomStates(c *Call, steps int) func(args []*vector.Vector) func(i int) *random.State {
	seed, seeded := c.State.(int64)
	return func(args []*vector.Vector) func(int) *random.State {
		if !seeded {
			state := random.Seed(rand.Int64())
			return func(int) *random.State { return &state }
		}
		rows, cursor := vector.Slice[int64](args[0]), random.NewCursor(random.Seed(seed), steps)
		return func(i int) *random.State { return cursor.At(rows[i]) }
	}
}

func randomDouble(c *Call) ducksql.Expr {
	seed, seeded := c.State.(int64)
	return randomRows(c, types.Double, kernel.Loop1(func(results []float64, rows []int64) {
		if !seeded {
			state := random.Seed(rand.Int64())
			for i := range results {
				results[i] = state.Double()
			}
			return
		}
		cursor := random.NewCursor(random.Seed(seed), random.DoubleSteps)
		for i, row := range rows {
			results[i] = cursor.At(row).Double()
		}
	}))
}

func lowerRandn(c *Call) ducksql.Expr {
	seed, seeded := c.State.(int64)
	if !seeded {
		return randomRows(c, c.Type, kernel.Of1(func(int64) float64 { return rand.NormFloat64() }))
	}
	normal := random.NewNormal(random.Seed(seed))
	return randomRows(c, c.Type, kernel.Rows(func(args []*vector.Vector) func(int) (float64, error) {
		rows, read := vector.Slice[int64](args[0]), normal.Reader()
		return func(i int) (float64, error) { return read(rows[i]), nil }
	}))
}

func uniformType(c *Call) (types.Type, error) {
	low, high := c.Args[0].Type, c.Args[1].Type
	c.Coerce(0, types.Double)
	c.Coerce(1, types.Double)
	c.Nullable = c.Args[0].Nullable || c.Args[1].Nullable
	l, lowIsDecimal := low.(types.Decimal)
	h, highIsDecimal := high.(types.Decimal)
	switch {
	case low == types.Double || high == types.Double:
		return types.Double, nil
	case low == types.Float || high == types.Float:
		return types.Float, nil
	case lowIsDecimal && l.Scale >= h.Scale && l.Precision-l.Scale >= h.Precision-h.Scale:
		return low, nil
	case highIsDecimal:
		return high, nil
	}
	return coerce.Common([]types.Type{low, high}, c.Conf.ANSI), nil
}

func randstrType(c *Call) (types.Type, error) {
	if length, _ := Known[int32](c, 0); length < 0 {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE.LENGTH", "The length of `randstr` cannot be negative, but is %d.", length)
	}
	return types.String, nil
}

func lowerRandstr(c *Call) ducksql.Expr {
	length, _ := Known[int32](c, 0)
	states := randomStates(c, int(length))
	return randomRows(c, c.Type, kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		state := states(args)
		return func(buf []byte, i int) ([]byte, error) { return state(i).AppendText(buf, int(length)), nil }
	}))
}

func uuidResult(c *Call) (types.Type, error) {
	if len(c.Args) == 0 || c.Args[0].Literal != nil && c.Args[0].Type == types.Void {
		if c.Seed != nil {
			c.State = *c.Seed
		}
		return types.String, nil
	}
	if seed := c.Args[0]; seed.Literal == nil || seed.Literal.Value == nil || seed.Type != types.Int && seed.Type != types.Long {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE.LONG",
			`The seed of %s must be an integer literal, but is "%s".`, c.Name, seed.text())
	}
	return randomResult(Always(types.String))(c)
}

func lowerUUID(c *Call) ducksql.Expr {
	seed, seeded := c.State.(int64)
	if !seeded {
		return c.T("CAST(uuid() AS VARCHAR)")
	}
	uuids := random.NewUUIDs(seed)
	return randomRows(c, c.Type, kernel.Appends(func(args []*vector.Vector) func([]byte, int) ([]byte, error) {
		rows, write := vector.Slice[int64](args[0]), uuids.Appender()
		return func(buf []byte, i int) ([]byte, error) { return write(buf, rows[i]), nil }
	}))
}

func lowerShuffle(c *Call) ducksql.Expr {
	seed, seeded := c.State.(int64)
	if !seeded {
		return c.Go(collection.Shuffle, c.Type, c.SQL(0))
	}
	return c.Go(collection.ShuffleInTurn(random.NewTwister(seed)), c.Type, c.SQL(0), c.RowIndex())
}

// IsSequential reports whether the call's value depends on how many rows came before.
func (c *Call) IsSequential() bool {
	return c.Func.Has(NeedsRowIndex) && (c.State != nil || len(c.Func.Params) == 0)
}

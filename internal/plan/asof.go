package plan

import (
	"slices"

	"github.com/iskra-data/iskra/sparkerr"
)

// Closest makes a Join an as-of join. Each left row gets the right row with equal keys that is the latest not after it,
// or with Forward, the earliest not before it.
type Closest struct {
	// Each of these is resolved on its own side. They are unset in SQL, which has them in the join's ON or USING.
	LeftTime, RightTime Expr
	LeftKeys, RightKeys []Expr
	// Strict passes over an equal time. Nearest looks both ways, and prefers the earlier.
	Forward, Strict, Nearest bool
	// Tolerance, if set, is how far apart the times may be.
	Tolerance Expr
}

// Add takes in a condition of equalities and at most one inequality. isLeft says whether an operand is of the left side.
func (m *Closest) Add(condition Expr, isLeft func(Expr) bool) error {
	c, ok := condition.(*Call)
	if !ok || len(c.Args) != 2 || !slices.Contains([]string{"and", "=", "==", "<", "<=", ">", ">="}, c.Name) {
		return condition.Where().Blame(ErrMatch)
	} else if c.Name == "and" {
		if err := m.Add(c.Args[0], isLeft); err != nil {
			return err
		}
		return m.Add(c.Args[1], isLeft)
	}
	left, right, forward := c.Args[0], c.Args[1], c.Name[0] == '<'
	if !isLeft(left) {
		left, right, forward = right, left, !forward
	}
	switch {
	case c.Name[0] == '=':
		m.LeftKeys, m.RightKeys = append(m.LeftKeys, left), append(m.RightKeys, right)
	case m.LeftTime != nil:
		return c.Blame(ErrMatch)
	default:
		m.LeftTime, m.RightTime, m.Forward, m.Strict = left, right, forward, len(c.Name) == 1
	}
	return nil
}

// Use adds keys that have one name on both sides.
func (m *Closest) Use(names []string) {
	for _, name := range names {
		key := &Attr{Parts: []string{name}}
		m.LeftKeys, m.RightKeys = append(m.LeftKeys, key), append(m.RightKeys, key)
	}
}

// ErrMatch is the error for a condition that is not that of an as-of join.
var ErrMatch = sparkerr.New("INVALID_PARAMETER_VALUE", "An as-of join needs one comparison of its two sides by <, <=, > or >=, "+
	"beside any equalities of their keys.")

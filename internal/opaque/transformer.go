package opaque

import "github.com/iskra-data/iskra/internal/userfn/transform"

// Transformer is the underlying type of iskra.Transformer.
type Transformer struct {
	f   *transform.Func
	err error
}

// NewTransformer returns a Transformer that is f, or that fails with err wherever it is used.
func NewTransformer(f *transform.Func, err error) Transformer { return Transformer{f, err} }

// Plan returns the function, which must not be changed, or the reason why there is none.
func (t Transformer) Plan() (*transform.Func, error) {
	if t.f == nil && t.err == nil {
		return nil, Misuse("The Transformer is a zero value. Make one with package udf.")
	}
	return t.f, t.err
}

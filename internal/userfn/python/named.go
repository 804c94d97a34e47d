package python

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Import returns the function that a name such as module.function stands for, or nil for a name with
// no module. It looks in dirs before Python's own path. The function needs no PySpark.
func (p *Pool) Import(ctx context.Context, name string, dirs ...string) (*transform.Func, error) {
	if !strings.Contains(name, ".") {
		return nil, nil
	}
	code, _ := json.Marshal(map[string]any{"name": name, "dirs": dirs}) // strings cannot fail
	f := &program{module: "iskra_named", code: code}
	// The answer is the text of the "# schema:" comment above the function.
	hint, err := p.ask(ctx, f, spec{Shape: "hint"})
	if err != nil {
		return nil, sparkerr.New("UNRESOLVED_ROUTINE", "Cannot load the Python function `%s`: %w", name, err)
	}
	return &transform.Func{Name: name, Bind: func(sig transform.Signature) (_ *transform.Bound, err error) {
		s, result := spec{Shape: "group"}, new(types.Struct)
		var star *types.Struct
		if len(sig.Inputs) == 1 {
			star = sig.Inputs[0]
			if sig.Key == nil || len(sig.Key.Fields) == 0 {
				s.Shape = "stream"
			}
		}
		if text := cmp.Or(sig.Schema, hint); text != "" {
			if result, err = transform.ParseSchema(text, star, sig.Names); err != nil {
				return nil, err
			}
		}
		return p.bind(f, s, sig, result), nil
	}}, nil
}

//go:build cgo

package fugue_test

import (
	"context"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/engine/embedded"
	"github.com/iskra-data/iskra/internal/fugue"
	"github.com/iskra-data/iskra/internal/plan"
)

// watched notes the commands that cache, free and write.
type watched struct {
	engine.Engine
	events []string
}

func (w *watched) Execute(ctx context.Context, statement plan.Statement) (plan.Relation, error) {
	switch statement.(type) {
	case *plan.Cache:
		w.events = append(w.events, "cache")
	case *plan.Uncache:
		w.events = append(w.events, "free")
	case *plan.Write:
		w.events = append(w.events, "save")
	}
	return w.Engine.Execute(ctx, statement)
}

func TestCacheLifetimes(t *testing.T) {
	e := must(embedded.Open(t.Context(), engine.Options{}))
	defer e.Close()
	frames := map[string]plan.Relation{
		"plain": &plan.Range{End: 3, Step: 1},
		"noisy": &plan.SQL{Text: "SELECT rand() AS id"},
		"kept":  &plan.SQL{Text: "SELECT uuid() AS id"},
	}
	must(e.Execute(t.Context(), &plan.Cache{Input: frames["kept"]}))
	for script, want := range map[string]string{
		"SELECT id + 1 FROM plain PRINT PRINT":                 "print print end",
		"PRINT kept, kept":                                     "print print end",
		"PRINT noisy":                                          "print end",
		"PRINT noisy, noisy, plain":                            "cache print print free print end",
		"PRINT noisy ROWCOUNT":                                 "cache print free end",
		"SELECT * FROM noisy PRINT":                            "cache print end free",
		"SELECT * FROM noisy SAVE OVERWRITE {{path}}":          "save end",
		"SELECT * FROM noisy a, noisy b PRINT plain":           "cache print end free",
		"SELECT * FROM plain PERSIST SELECT * PERSIST PRINT":   "cache cache free print end free",
		"SELECT * FROM plain LAZY PERSIST SELECT * FROM plain": "end",
		"SELECT * FROM plain PERSIST SELECT nope PERSIST":      "cache cache free free end",
	} {
		w := &watched{Engine: e}
		result, err := fugue.Run(t.Context(), script, fugue.Config{Engine: w, Frames: frames, KeepResults: true,
			Params: map[string]any{"path": t.TempDir()},
			Print: func(context.Context, fugue.Print) error {
				w.events = append(w.events, "print")
				return nil
			}})
		w.events = append(w.events, "end")
		if err == nil {
			err = result.Close()
		}
		if got := strings.Join(w.events, " "); got != want || (err != nil) != strings.Contains(script, "nope") {
			t.Errorf("%s:\n got %s, with the error %v\nwant %s", script, got, err, want)
		}
	}
}

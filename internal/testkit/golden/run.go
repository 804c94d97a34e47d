package golden

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
)

var update = flag.Bool("update", false, "rewrite iskra's own output in golden files; Spark's answers stay")

// Target is what the cases of one file run on.
type Target struct {
	Engine engine.Engine
	// WithoutRules turns the optimizer off, which must change no row.
	WithoutRules bool
	// Frame runs the Go twin of the case `frame NAME`, and returns a plan.Relation or printed
	// text as a string. It returns nil, with no error, if it has no twin of that name.
	Frame func(ctx context.Context, name string) (any, error)
}

// Run runs each file that matches pattern as a subtest of its name, on a Target of its own.
// The files start in ANSI mode and UTC.
func Run(t *testing.T, pattern string, open func(t *testing.T) Target) {
	eachFile(t, pattern, func(t *testing.T, path string, blocks []*block) { runFile(t, path, blocks, open(t)) })
}

// eachFile runs a subtest for each file, and saves what that has changed in the blocks.
func eachFile(t *testing.T, pattern string, run func(t *testing.T, path string, blocks []*block)) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no golden file matches %s (%v)", pattern, err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			blocks, err := readFile(path)
			if err != nil {
				t.Fatal(err)
			}
			before := format(blocks)
			run(t, path, blocks)
			if after := format(blocks); after != before {
				if err := os.WriteFile(path, []byte(after), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func runFile(t *testing.T, path string, blocks []*block, target Target) {
	settings := []string{"spark.sql.ansi.enabled=true", "spark.sql.session.timeZone=UTC"}
	if target.WithoutRules {
		settings = append(settings, conf.ExcludedRules.Key+"=*")
	}
	if err := target.set(t.Context(), settings...); err != nil {
		t.Fatal(err)
	}
	for _, b := range blocks {
		var err error
		switch b.directive {
		case "":
		case "set":
			err = target.set(t.Context(), b.args...)
		case "exec":
			_, err = target.sql(t.Context(), b.input)
		case "run", "value", "frame", "explain":
			if b.directive == "explain" && target.WithoutRules {
				continue
			}
			t.Run(b.name(), func(t *testing.T) {
				if problem := b.judge(target.answer(t.Context(), b)); problem != "" {
					t.Errorf("%s:%d:\n%s\n%s", filepath.Base(path), b.line, b.input, problem)
				}
			})
		default:
			err = fmt.Errorf("unknown directive %q", b.directive)
		}
		if err != nil {
			t.Fatalf("%s:%d: %v", filepath.Base(path), b.line, err)
		}
	}
}

// judge returns what is wrong with got, or "".
func (b *block) judge(got answer) string {
	if b.directive == "explain" && *update && got.err == nil {
		b.want = got.lines
	}
	switch matches := got.matches(b.want); {
	case b.want == nil && b.directive == "explain":
		return "has no expected text; run the test with -update"
	case b.want == nil:
		return "has no expected text; run tools/record.py"
	case matches && b.differs != "":
		return "now gives Spark's answer; remove its `differs:` line"
	case !matches && b.differs == "":
		return fmt.Sprintf("---- got\n%s\n---- want\n%s", got, strings.Join(b.want, "\n"))
	}
	return ""
}

func (t Target) set(ctx context.Context, settings ...string) error {
	for _, setting := range settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return fmt.Errorf("%q is not key=value", setting)
		}
		if _, err := t.Engine.Execute(ctx, &plan.Set{Key: key, Value: &value}); err != nil {
			return err
		}
	}
	return nil
}

func (t Target) sql(ctx context.Context, text string) (plan.Relation, error) {
	return t.Engine.Execute(ctx, &plan.SQL{Node: plan.NewNode(plan.Origin{}), Text: text})
}

func (t Target) answer(ctx context.Context, b *block) answer {
	if b.directive == "frame" {
		return t.frame(ctx, b)
	}
	rel, err := t.sql(ctx, b.input)
	if err == nil && b.directive == "explain" {
		rel, err = t.Engine.Execute(ctx, &plan.Explain{Input: rel})
	}
	switch {
	case err != nil:
		return answer{err: err}
	case b.directive == "run":
		return table(ctx, t.Engine, rel, b.ordered())
	}
	return values(ctx, t.Engine, rel)
}

func (t Target) frame(ctx context.Context, b *block) answer {
	var result any
	if t.Frame != nil {
		var err error
		if result, err = t.Frame(ctx, b.name()); err != nil {
			return answer{err: err}
		}
	}
	switch result := result.(type) {
	case plan.Relation:
		return table(ctx, t.Engine, result, b.ordered())
	case string:
		return answer{lines: textLines(result)}
	}
	return answer{err: fmt.Errorf("no Go twin named %s gives a relation or text", b.name())}
}

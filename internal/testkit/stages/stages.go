// Package stages runs the compiler one stage at a time, for the golden files of each stage's own output.
// It needs neither DuckDB nor files. docs/testing.md lists the directives.
package stages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/kernel"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/analyzer"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/sql/optimizer"
	"github.com/iskra-data/iskra/internal/sql/ordering"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/testkit/golden"
	"github.com/iskra-data/iskra/sparkerr"
)

// Run runs the golden files in the test's testdata folder.
func Run(t *testing.T) {
	golden.RunOwn(t, "testdata/*.txt", func(t *testing.T) func(golden.Case) string {
		c := NewCatalog()
		return func(input golden.Case) string {
			text, err := c.run(t, input)
			if e, ok := errors.AsType[*sparkerr.Error](err); ok {
				return "error: " + string(e.Condition)
			} else if err != nil {
				t.Fatal(err)
			}
			return text
		}
	})
}

func (c *Catalog) run(t *testing.T, input golden.Case) (string, error) {
	switch input.Directive {
	case "table":
		return "", c.addTable(input.Args[0], input.Input, input.Args[1:])
	case "parse":
		statement, err := parser.Statement(input.Input)
		return dump(statement), err
	}
	analyzed, err := analyzer.Analyze(t.Context(), &plan.SQL{Text: input.Input}, conf.Default(), c)
	if err != nil {
		return "", err
	}
	q := &analyzed.Query
	switch input.Directive {
	case "analyze":
		return ir.Explain(q) + describeColumns(q), nil
	case "properties":
		return describeProperties(q), nil
	case "fires", "keeps":
		return applyRule(t, q, input)
	case "order":
		err := ordering.Apply(t.Context(), q, ordering.Options{Conf: conf.Default()})
		return ir.ExplainInDetail(q), err
	case "lower":
		return lowered(t.Context(), q)
	}
	return "", fmt.Errorf("unknown directive %q", input.Directive)
}

func describeColumns(q *ir.Query) string { return "columns: " + q.Schema().DDL() }

func describeProperties(q *ir.Query) string {
	p := new(ir.Deriver).Of(q.Rel)
	var key []string
	for _, id := range p.Key {
		name := "a hidden column"
		if i := slices.IndexFunc(q.Columns, func(c *ir.Ref) bool { return c.ID == id }); i >= 0 {
			name = q.Columns[i].Name
		}
		key = append(key, name)
	}
	rows := fmt.Sprint("at most ", p.MaxRows)
	if p.MaxRows == ir.Unbounded {
		rows = "any number"
	}
	order := map[ir.OrderKind]string{ir.Arbitrary: "arbitrary", ir.Stored: "stored", ir.Sorted: "sorted"}[p.Order]
	return fmt.Sprintf("rows: %s\nkey: %v\norder: %s\ncheap: %v", rows, key, order, p.IsCheap())
}

// applyRule returns the plan before the rule in the case's argument, and for the directive fires, after it.
func applyRule(t *testing.T, q *ir.Query, input golden.Case) (string, error) {
	others := slices.DeleteFunc(optimizer.Names(), func(name string) bool { return name == input.Args[0] })
	before := ir.ExplainInDetail(q)
	err := optimizer.Apply(t.Context(), q, optimizer.Options{Excluded: strings.Join(others, ","), CallsGo: lower.CallsGo})
	after := ir.ExplainInDetail(q)
	if fired := q.Rules != nil; fired != (input.Directive == "fires") || !fired && after != before {
		t.Errorf("%s %s:\n%s\n---- the plan became\n%s", input.Directive, input.Args[0], input.Input, after)
	}
	if q.Rules == nil {
		return before, err
	}
	return before + "=>\n" + after, err
}

func lowered(ctx context.Context, q *ir.Query) (string, error) {
	if err := ordering.Apply(ctx, q, ordering.Options{Conf: conf.Default()}); err != nil {
		return "", err
	}
	if err := optimizer.Apply(ctx, q, optimizer.Options{CallsGo: lower.CallsGo}); err != nil {
		return "", err
	}
	program, err := lower.Lower(q, lower.Options{})
	if err != nil {
		return "", err
	}
	if err := program.OpenInputs(ctx, table.Env{}); err != nil {
		return "", err
	}
	var text string
	for _, stage := range program.Stages {
		text += "stage: " + ducksql.Print(stage.Query, Linker{}) + "\n"
	}
	return text + fmt.Sprintf("%s\nkeeps order: %v", ducksql.Print(program.Query, Linker{}), program.Ordered), nil
}

// Linker prints each call of Go under its own name.
type Linker struct{}

func (Linker) LinkKernel(k *ducksql.Kernel) (string, int64) { return "go:" + k.Name, 0 }
func (Linker) LinkScan(s *ducksql.Scan) (string, int64)     { return "go:" + s.Name, 0 }
func (Linker) LinkFold(*kernel.Fold) string                 { return "go:fold" }
func (Linker) LinkHolder(s *kernel.Holder) (string, int64)  { return "go:" + s.Name, 0 }

//go:build cgo

package embedded

import (
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/sql/lower"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

func (c command) explain(rel plan.Relation, extended bool) (plan.Relation, error) {
	optimized, err := c.optimize(rel)
	if err != nil {
		return nil, err
	}
	text := ir.Explain(optimized)
	if extended {
		details, err := c.explainSQL(optimized)
		if err != nil {
			return nil, err
		}
		text = "== Plan ==\n" + ir.ExplainInDetail(optimized) + details
	}
	return build.List("plan", []string{text}), nil
}

func (c command) explainSQL(analyzed *ir.Query) (string, error) {
	env := c.tableEnv()
	env.PlanOnly = true
	program, err := lower.Lower(analyzed, lower.Options{BatchBytes: c.memory.Batch(c.threads)})
	if err == nil {
		err = program.OpenInputs(c.ctx, env)
	}
	if err != nil {
		return "", err
	}
	conn, err := c.db.Connect(c.ctx, nil)
	if err != nil {
		return "", translate(err)
	}
	defer conn.Close()
	text := "\n== DuckDB SQL ==\n"
	for _, stage := range program.Stages {
		name := "input of a Transform"
		if stage.Table != nil {
			name = stage.Table.Name
		}
		text += name + ": " + ducksql.Print(stage.Query, conn) + "\n"
	}
	sql := ducksql.Print(program.Query, conn)
	text += sql + "\n"
	if program.Stages != nil {
		return text, nil // DuckDB cannot plan the last statement until the stages have run
	}
	text += "\n== DuckDB plan ==\n"
	rows, err := conn.Query("EXPLAIN "+sql, []types.Type{types.String, types.String}, true)
	if err != nil {
		return text + err.Error() + "\n", nil
	}
	err = (&running{conn: conn, rows: rows}).each(func(b *vector.Batch) error {
		text += b.Columns[1].String(0)
		return nil
	})
	return text, err
}

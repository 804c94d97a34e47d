package fugue

import (
	"context"
	"errors"
	"testing"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/testkit/fuzztest"
	"github.com/iskra-data/iskra/internal/userfn/transform"
	"github.com/iskra-data/iskra/sparkerr"
)

// FuzzCompile stops short of running a script, which could write anywhere.
func FuzzCompile(f *testing.F) {
	seeds := []string{
		"a = SELECT {{n}}, '{{n}}' FROM df, (LOAD 'x' COLUMNS a:[int],b:decimal(3,1)) SELECT * WHERE x = (SELECT 1) PRINT 2 ROWS TITLE 't'",
		"WITH a AS (SELECT 1) SELECT * FROM a UNION CREATE [[1, " +
			"{b:-2}]] SCHEMA a:int,c:{b:int} LAZY DETERMINISTIC CHECKPOINT 'n' YIELD FILE AS y",
		"ZIP a:df, b=df LEFT OUTER BY k PRESORT v DESC TRANSFORM EVEN PREPARTITION (ROWCOUNT/2) USING f(a=[1]) SCHEMA *,x:<str,int>-y",
		"SAMPLE REPLACE 3 ROWS SEED 1 FROM df TAKE 1 ROW PREPARTITION BY a NULLS FIRST FILL NULLS PARAMS a:1 DROP ROWS IF ANY NULL ON a",
		"RENAME COLUMNS a:b FROM df ALTER COLUMNS a:str SAVE AND USE OVERWRITE SINGLE CSV 'p' {header:true} OUTPUT USING g # end",
		"«a = SELECT 1\n»", "«SELECT * FROM (»df«)»", "CREATE «[»1«]» SCHEMA a:int", "CREATE [[1]] SCHEMA a:«[»int«]»", "SELECT «{{n}},»1",
		"TRANSFORM df PREPARTITION «(»1«)» USING f", "TRANSFORM df PREPARTITION «1+»1 USING f", "«PRINT df »", "SELECT 1 «UNION SELECT 1 »",
	}
	config := &Config{Frames: map[string]plan.Relation{"df": &plan.Range{}}, Params: map[string]any{"n": 1}, CheckpointDir: "dir",
		Print: func(context.Context, Print) error { return nil },
		Resolve: func(_ context.Context, name string) (Function, error) {
			if name == "f" {
				return Function{Transform: &transform.Func{}}, nil
			}
			return Function{Process: func(context.Context, Call) (plan.Relation, error) { return nil, nil }}, nil
		}}
	fuzztest.Text(f, seeds, func(t *testing.T, script string) {
		p, err := compile(t.Context(), script, config)
		if fuzztest.Accepted(t, err) {
			p.schedule(nil)
		} else if e, ok := errors.AsType[*sparkerr.Error](err); ok && e.Position.SQL != "" && e.Position.SQL != script {
			t.Errorf("the error points into another text: %v", err)
		}
	})
}

package delta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (t *txn) Rules() (*lake.Rules, error) {
	m, c := t.metadata, t.columns
	r := &lake.Rules{Schema: c.visible, Stored: c.stored, FieldIDs: c.mapping != "none", Omitted: slices.Clone(c.partitionBy),
		FS: t.log.fs, Root: t.log.root, DataDir: t.log.root, FileBytes: m.fileBytes(), Generators: map[int]lake.Generator{},
		Compression:  cmp.Or(m.Properties["delta.parquet.compression.codec"], conf.ParquetCompression.In(t.Env.Conf)),
		MarksDeletes: m.enables(vectorsProperty) && t.protocol.has("deletionVectors"), ExactTypes: true,
		CheckOverwrite: func() error { return checkOptions(t.options, writeOptions) }}
	if m.hasFeed() {
		r.FeedDir = store.Join(t.log.root, "_change_data")
	}
	for _, i := range c.partitionBy {
		f := c.logged.Fields[i]
		key := lake.Key{Name: c.stored.Fields[i].Name, Path: []int{i}, Type: f.Type, EmptyIsNull: f.Type == types.String ||
			f.Type == types.Binary}
		r.Keys = append(r.Keys, key)
		if key.EmptyIsNull && !f.Nullable {
			r.Checks = append(r.Checks, lake.Check{SQL: "length(" + plan.QuoteName(f.Name) + ") > 0"})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(m.Properties)) {
		if name, ok := strings.CutPrefix(key, constraintPrefix); ok {
			r.Checks = append(r.Checks, lake.Check{Name: name, SQL: m.Properties[key]})
		}
	}
	for i, f := range c.logged.Fields {
		if f.Type == types.Void {
			r.Omitted = append(r.Omitted, i)
		} else if coerce.Contains(f.Type, func(t types.Type) bool { return t == types.Void }) {
			return nil, sparkerr.Unsupported("writing the column `%s` of a Delta table, which has VOID within it; cast that", f.Name)
		}
		addGenerator(r, i, f)
	}
	var err error
	mapFields(c.logged, func(path []string, f types.Field) types.Field {
		err = cmp.Or(err, addFieldChecks(r, path, f))
		return f
	})
	return r, err
}

func addGenerator(r *lake.Rules, column int, f types.Field) {
	if sql := note[string](f, generationKey); sql != "" {
		r.Generators[column] = lake.Generator{Kind: lake.Computed, Value: &plan.ExprText{Text: sql}}
		check := fmt.Sprintf("%s <=> CAST((%s\n) AS %s)", plan.QuoteName(f.Name), sql, types.SQL(coerce.AsNullable(f.Type)))
		r.Checks = append(r.Checks, lake.Check{Name: "Generated Column", SQL: check})
	} else if sql := note[string](f, parser.DefaultKey); sql != "" {
		r.Generators[column] = lake.Generator{Kind: lake.Default, Value: &plan.ExprText{Text: sql}}
	} else if step := note[int64](f, identityPrefix+"step"); step != 0 {
		wide := func(n int64) plan.Expr { return build.Cast(build.Literal(types.Long, n), types.Decimal{Precision: 20}) }
		first := wide(note[int64](f, identityPrefix+"start"))
		if last := note[*int64](f, highWaterKey); last != nil {
			first = build.Call("+", wide(*last), wide(step))
		}
		// In decimals, a value past the last is an error whatever the ANSI mode.
		g := lake.Generator{Kind: lake.Identity, Value: build.SQL("? + ? * monotonically_increasing_id()", first, wide(step))}
		if note[bool](f, identityPrefix+"allowExplicitInsert") {
			g.Kind = lake.OptionalIdentity
		}
		r.Generators[column] = g
	}
}

func addFieldChecks(r *lake.Rules, path []string, f types.Field) error {
	if text := note[string](f, invariantKey); text != "" {
		var invariant struct{ Expression struct{ Expression string } }
		if json.Unmarshal([]byte(text), &invariant) != nil || invariant.Expression.Expression == "" {
			return sparkerr.Unsupported("the invariant %s of the column `%s`", text, f.Name)
		}
		r.Checks = append(r.Checks, lake.Check{SQL: invariant.Expression.Expression})
	}
	if text := note[string](f, parser.DeclaredKey); text != "" && len(path) > 1 {
		return sparkerr.Unsupported("writing the field `%s`, of the type %s", f.Name, text)
	}
	return nil
}

// raiseHighWater notes the furthest value that new files have in each identity column for which values were made.
func (t *txn) raiseHighWater(c *lake.Commit) error {
	fields := slices.Clone(t.columns.logged.Fields)
	for column := range c.Generated {
		f := fields[column]
		start, step, mark := note[int64](f, identityPrefix+"start"), note[int64](f, identityPrefix+"step"), note[*int64](f, highWaterKey)
		for _, part := range c.Added {
			for _, s := range part.Columns {
				furthest, ok := s.Max.(int64)
				if step < 0 {
					furthest, ok = s.Min.(int64)
				}
				if !ok || step == 0 || !slices.Equal(s.Path, []string{t.columns.stored.Fields[column].Name}) {
					continue
				}
				// A user's own value may lie before the sequence, or between its steps.
				if k := (furthest - start) / step; k >= 0 && (mark == nil || k > (*mark-start)/step) {
					mark = new(start + k*step)
					fields[column] = withNote(f, highWaterKey, mark)
				}
			}
		}
	}
	if slices.Equal(fields, t.columns.logged.Fields) {
		return nil
	}
	return t.redefine(t.metadata.copy(), types.StructOf(fields...), false, true)
}

package analyzer

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/builtin"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ir"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

func (a *analyzer) read(r *plan.Read) (*scope, error) {
	if a.isConfined() {
		return nil, a.forbidden("files or databases")
	} else if a.viewDepth > 0 {
		a.catalog.Revalidate(r)
	}
	table, err := a.catalog.Open(a.ctx, r)
	if err != nil {
		return nil, err
	}
	scan := &ir.Scan{Table: table, Sorted: r.Sorted}
	if a.fingerprints != nil {
		a.files = append(a.files, table.Files()...)
		a.dependsOn(table.Version())
		scan.Fingerprint = a.fingerprints.sum(r, a.conf)
	}
	fields := table.Schema().Fields
	columns := a.leafColumns(slices.Concat(fields, a.fileFields(table)))
	scan.Columns = refs(columns)
	s := &scope{rel: scan, columns: slices.Clip(columns[:len(fields)]), hidden: columns[len(fields)+1:]}
	for _, c := range s.hidden {
		c.metadata = true
	}
	if r.Schema != nil {
		return a.withPadding(s)
	}
	return s, nil
}

func (a *analyzer) local(r *plan.Local) *scope {
	columns := a.leafColumns(r.Schema.Fields)
	return &scope{rel: &ir.Local{Batches: r.Batches, Spooled: r.Spooled, Columns: refs(columns)}, columns: columns}
}

func (a *analyzer) count(start, end, step int64, partitions int) (*scope, error) {
	if step == 0 {
		return nil, sparkerr.New("FAILED_FUNCTION_CALL", "The step of a range cannot be 0.")
	}
	columns := a.leafColumns([]types.Field{{Name: "id", Type: types.Long}})
	r := &ir.Range{Column: columns[0].ref(), Start: start, End: end, Step: step}
	if partitions > 0 {
		return a.inSlices(r, columns, partitions)
	}
	return &scope{rel: r, columns: columns}, nil
}

func (a *analyzer) values(r *plan.Values, e env) (*scope, error) {
	x, rows := a.constants(e), make([][]ir.Expr, len(r.Rows))
	for i, row := range r.Rows {
		var err error
		if rows[i], err = x.exprs(row); err != nil {
			return nil, err
		}
		if len(row) != len(rows[0]) {
			return nil, sparkerr.New("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH",
				"Row %d of VALUES has %d columns, and the first has %d.", i+1, len(row), len(rows[0]))
		}
		for _, cell := range rows[i] {
			if ir.Has(cell, ir.HasSubquery) {
				return nil, unsupportedSubquery("SCALAR_SUBQUERY_IN_VALUES", "A subquery cannot be used in VALUES.")
			} else if ir.Has(cell, ir.Varies) {
				return nil, sparkerr.New("INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE",
					"The value %q in VALUES is not a constant.", ir.Text(cell))
			}
		}
	}
	schema, literals := &types.Struct{}, true
	for j := range rows[0] {
		f := types.Field{Name: fmt.Sprintf("col%d", j+1), Type: types.Void}
		if alias, ok := r.Rows[0][j].(*plan.Alias); ok {
			f.Name = alias.Names[0]
		}
		for _, row := range rows {
			f.Type = coerce.WiderWithoutStrings(f.Type, ir.TypeOf(row[j]), a.conf.ANSI)
			if f.Type == nil {
				return nil, sparkerr.New("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE",
					"Column %d of VALUES has values with no common type.", j+1)
			}
			f.Nullable = f.Nullable || row[j].Facts().Nullable
		}
		for _, row := range rows {
			var err error
			if row[j], err = a.implicitCast(row[j], f.Type); err != nil {
				return nil, err
			}
			_, literal := row[j].(*ir.Literal)
			literals = literals && literal
		}
		schema.Fields = append(schema.Fields, f)
	}
	if literals {
		return a.local(&plan.Local{Schema: schema, Batches: []*vector.Batch{literalBatch(schema, rows)}}), nil
	}
	columns := a.leafColumns(schema.Fields)
	return &scope{rel: &ir.Values{Rows: rows, Columns: refs(columns)}, columns: columns}, nil
}

// literalBatch spares DuckDB the parsing of a long list.
func literalBatch(schema *types.Struct, rows [][]ir.Expr) *vector.Batch {
	batch := vector.NewBatch(schema, len(rows))
	for i, row := range rows {
		for j, cell := range row {
			batch.Columns[j].Set(i, cell.(*ir.Literal).Value)
		}
	}
	return batch
}

func (a *analyzer) tableFunc(r *plan.TableFunc, e env) (*scope, error) {
	x, name := a.constants(e), strings.ToLower(r.Call.Name)
	if f := x.tableFunction(r); f != nil && f.SQL != nil {
		return x.sqlTableFunction(f, r.Call)
	} else if f != nil {
		return x.userTable(r, f)
	} else if name == "range" {
		return x.rangeFunc(r.Call.Args)
	} else if name == "table_changes" {
		return x.tableChanges(r.Call.Args)
	}
	if f := builtin.Lookup(name); f == nil || f.Kind != builtin.Generator {
		if feature, ok := builtin.Refused(name); ok {
			return nil, sparkerr.Unsupported("the table function %s (%s)", plan.QuoteName(name), feature)
		}
		return nil, sparkerr.New("UNRESOLVABLE_TABLE_VALUED_FUNCTION", "There is no table function named %s.", plan.QuoteName(name))
	}
	call, err := x.at("a table function").expr(r.Call)
	if err != nil {
		return nil, err
	}
	rel, columns, err := a.generate(x.in.rel, call, nil, false)
	return &scope{rel: rel, columns: columns}, err
}

func (x *resolver) rangeFunc(args []plan.Expr) (*scope, error) {
	if len(args) < 1 || len(args) > 4 {
		return nil, sparkerr.New("WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
			"The function `range` requires 1 to 4 parameters but the actual number is %d.", len(args))
	}
	resolved, err := x.exprs(args)
	if err != nil {
		return nil, err
	}
	numbers := []int64{0, 0, 1, 0}
	for i, arg := range resolved {
		if ir.Has(arg, ir.Varies) {
			return nil, sparkerr.New("NON_FOLDABLE_ARGUMENT", "Argument %d of `range` must be a constant.", i+1)
		}
		var value any
		if builtin.Long.Fit(ir.TypeOf(arg), x.conf.ANSI) != nil {
			folded, err := x.foldedCast(arg, types.Long)
			if err != nil {
				return nil, err
			}
			value = folded.Value
		}
		var ok bool
		if numbers[i], ok = value.(int64); !ok {
			return nil, sparkerr.New("UNEXPECTED_INPUT_TYPE",
				"Argument %d of `range` must be a bigint that is not null, but it is %q.", i+1, ir.Text(arg))
		}
	}
	if len(args) == 4 && (numbers[3] < 1 || numbers[3] > math.MaxInt32) {
		return nil, sparkerr.New("INVALID_PARAMETER_VALUE", "The number of partitions must be positive, not %d.", numbers[3])
	} else if len(args) == 1 {
		return x.count(0, numbers[0], 1, 0)
	}
	return x.count(numbers[0], numbers[1], numbers[2], int(numbers[3]))
}

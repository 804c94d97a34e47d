package golden

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

const (
	separator = " | "
	// tolerance allows for the last digits of a double, which depend on the order of
	// summation and on the math library.
	tolerance = 1e-13
)

// answer is what iskra made of a case.
type answer struct {
	lines  []string
	schema *types.Struct // set where lines are a header and rows
	err    error
}

// table returns rel's header and rows.
func table(ctx context.Context, e engine.Engine, rel plan.Relation, ordered bool) answer {
	schema, rows, err := collect(ctx, e, rel, true)
	if err != nil {
		return answer{err: err}
	}
	header := make([]string, len(schema.Fields))
	for i, f := range schema.Fields {
		header[i] = quote(f.Name) + ": " + f.Type.String()
		if !f.Nullable {
			header[i] += " not null"
		}
	}
	lines := []string{join(header)}
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, value := range row {
			switch value := value.(type) {
			case string:
				cells[i] = quote(value)
			case []byte:
				cells[i] = fmt.Sprintf("x'%x'", value)
			default:
				cells[i] = "NULL"
			}
		}
		lines = append(lines, join(cells))
	}
	if !ordered {
		slices.Sort(lines[1:])
	}
	return answer{lines: lines, schema: schema}
}

// values returns rel's rows as bare text, in their order.
func values(ctx context.Context, e engine.Engine, rel plan.Relation) answer {
	_, rows, err := collect(ctx, e, rel, false)
	lines := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(row))
		for j, value := range row {
			cells[j] = "NULL"
			if value != nil {
				cells[j] = fmt.Sprint(value)
			}
		}
		lines[i] = strings.Join(cells, separator)
	}
	return answer{lines: textLines(strings.Join(lines, "\n")), err: err}
}

// collect returns rel's schema, and its rows cast to strings.
func collect(ctx context.Context, e engine.Engine, rel plan.Relation, keepBinary bool) (*types.Struct, [][]any, error) {
	schema, err := e.Schema(ctx, rel)
	if err != nil {
		return nil, nil, err
	}
	// Rename by position, since names may repeat.
	renamed := &plan.ToDF{Unary: build.Over(rel)}
	cast := &plan.Project{Unary: build.Over(renamed)}
	for i, f := range schema.Fields {
		name := fmt.Sprint("c", i)
		cell := build.Column(name)
		if f.Type != types.Binary || !keepBinary {
			cell = build.Cast(cell, types.String)
		}
		renamed.Names, cast.Exprs = append(renamed.Names, name), append(cast.Exprs, cell)
	}
	stream, err := e.Query(ctx, cast)
	if err != nil {
		return nil, nil, err
	}
	defer stream.Close()
	var rows [][]any
	for {
		batch, err := stream.Next()
		if batch == nil || err != nil {
			return schema, rows, err
		}
		rows = append(rows, batch.Rows()...)
	}
}

func join(cells []string) string {
	if len(cells) == 0 {
		return emptyLine
	}
	return strings.Join(cells, separator)
}

var (
	needsQuotes = regexp.MustCompile(`^$|^NULL$|^[ "]| $|[\x00-\x1f\x7f|]`)
	needsEscape = regexp.MustCompile(`[\x00-\x1f\x7f|"\\]`)
	number      = regexp.MustCompile(`\d+\.\d+(E-?\d+)?`)
)

// quote keeps a cell on its line and in its column, and tells it from a null.
func quote(text string) string {
	if !needsQuotes.MatchString(text) {
		return text
	}
	return `"` + needsEscape.ReplaceAllStringFunc(text, func(char string) string {
		if i := strings.Index("\n\t\"\\", char); i >= 0 {
			return `\` + `nt"\`[i:i+1]
		}
		return fmt.Sprintf(`\x%02x`, char)
	}) + `"`
}

func (a answer) String() string {
	if a.err != nil {
		return "error: " + a.err.Error()
	}
	return strings.Join(a.lines, "\n")
}

func (a answer) matches(want []string) bool {
	if a.err != nil {
		return len(want) == 1 && sameError(a.err, want[0])
	}
	if a.schema == nil {
		return slices.Equal(a.lines, want)
	}
	return len(want) > 0 && a.lines[0] == want[0] && slices.EqualFunc(a.lines[1:], want[1:], a.sameRow)
}

// sameError accepts Spark's condition or its parent. Where Spark has none, it accepts any
// error that blames the query.
func sameError(err error, want string) bool {
	e, ok := errors.AsType[*sparkerr.Error](err)
	if !ok {
		return false
	}
	if want == "error" {
		return e.Condition != sparkerr.Bug && e.Condition != sparkerr.NotSupported
	}
	return strings.HasPrefix(want+".", "error: "+string(e.Condition)+".")
}

func (a answer) sameRow(got, want string) bool {
	if got == want {
		return true
	}
	gotCells, wantCells := strings.Split(got, separator), strings.Split(want, separator)
	if len(gotCells) != len(wantCells) || len(gotCells) != len(a.schema.Fields) {
		return false
	}
	for i, f := range a.schema.Fields {
		if gotCells[i] != wantCells[i] && (!strings.Contains(f.Type.String(), "double") || !near(gotCells[i], wantCells[i])) {
			return false
		}
	}
	return true
}

// near reports whether two cells differ only in the last digits of their doubles.
func near(got, want string) bool {
	return slices.Equal(number.Split(got, -1), number.Split(want, -1)) &&
		slices.EqualFunc(number.FindAllString(got, -1), number.FindAllString(want, -1), func(g, w string) bool {
			x, _ := strconv.ParseFloat(g, 64)
			y, _ := strconv.ParseFloat(w, 64)
			// One number spelled in two ways is a fault in printing.
			return g == w || x != y && math.Abs(x-y) <= tolerance*y
		})
}

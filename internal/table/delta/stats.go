package delta

import (
	"context"
	stdjson "encoding/json"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file reads and writes the statistics of a file, which are JSON.

// statsValues passes visit the text at some paths in the statistics of each file, or "" for none. It runs on several threads.
func (s *snapshot) statsValues(ctx context.Context, env table.Env, files []*lake.File, paths []string, visit func(int, []string)) error {
	all, err := s.log.detailsOf(ctx, env, records(files))
	if err != nil {
		return err
	}
	result, get := types.StructOf(make([]types.Field, len(paths))...), json.GetObjects(paths)
	for i := range paths {
		result.Fields[i].Type = types.String
	}
	return table.InParallel(ctx, env, (len(all)+vector.MaxRows-1)/vector.MaxRows, func(context.Context) func(int) error {
		return func(chunk int) error {
			first := chunk * vector.MaxRows
			n := min(vector.MaxRows, len(all)-first)
			in, out, texts := vector.New(types.String, n), vector.New(result, n), make([]string, len(paths))
			for i := range n {
				in.SetString(i, all[first+i].Stats)
			}
			if err := get([]*vector.Vector{in}, out); err != nil {
				return err
			}
			for i := range n {
				for p, found := range out.Children {
					texts[p], _ = found.Get(i).(string)
				}
				visit(first+i, texts)
			}
			return nil
		}
	})
}

func (s *snapshot) RowCounts(ctx context.Context, env table.Env, files []*lake.File) ([]int64, error) {
	counts := make([]int64, len(files))
	return counts, s.statsValues(ctx, env, files, []string{"$.numRecords"}, func(i int, texts []string) {
		var err error
		if counts[i], err = strconv.ParseInt(texts[0], 10, 64); err != nil {
			counts[i] = -1
		}
	})
}

func (s *snapshot) Bounds(ctx context.Context, env table.Env, files []*lake.File, column types.Field) ([]table.Bounds, error) {
	bounds, paths := make([]table.Bounds, len(files)), []string{"$.numRecords"}
	for _, kind := range []string{"nullCount", "minValues", "maxValues"} {
		paths = append(paths, "$."+kind+"['"+column.Name+"']")
	}
	// The text of a float is not that of the same value as a double.
	logged := s.columns.logged.Fields[lake.IndexOf(s.columns.stored.Fields, column.Name)]
	if !json.IsPlainPath(paths[1]) || strings.Contains(column.Name, "'") ||
		column.Type == types.Double && notesOf(logged)[typeChangesKey] != nil {
		return bounds, nil
	}
	return bounds, s.statsValues(ctx, env, files, paths, func(i int, texts []string) {
		bounds[i] = table.Bounds{NoNulls: texts[1] == "0", OnlyNulls: texts[1] == texts[0] &&
			texts[0] != "" && !coerce.IsNested(column.Type),
			Min: parseBound(texts[2], column.Type, -1), Max: parseBound(texts[3], column.Type, 1)}
	})
}

// parseBound returns a value that is sure to bound a file's, from below if outward is -1 and from above if it is 1. It may be nil.
func parseBound(text string, t types.Type, outward int64) any {
	d, isDecimal := t.(types.Decimal)
	switch {
	case text == "":
	case t == types.String && outward > 0:
		// It may be a prefix, which Spark ends with a character that it takes to be the greatest.
		return strings.TrimRight(text, "\ufffd\x7f\U0010ffff") + "\xff"
	case t == types.String:
		return strings.TrimRight(text, "\ufffd?") // a prefix may have cut a surrogate pair
	case coerce.IsIntegral(t):
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return n
		}
	case t == types.Double, t == types.Float:
		if f, err := strconv.ParseFloat(text, 64); err == nil && t == types.Double {
			return f
		} else if err == nil {
			return float32(f)
		}
	case isDecimal:
		// Some writers pass a decimal through a double.
		if f, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(f*math.Pow10(d.Scale)) < 1e15 {
			return vector.Int128From(int64(math.Round(f*math.Pow10(d.Scale))) + outward)
		}
	case t == types.Date:
		if days, ok := datetime.ParseDate(text); ok {
			return days
		}
	case t == types.TimestampNTZ, t == types.Timestamp && strings.ContainsAny(text[min(len(text), len(time.DateTime)):], "Z+-"):
		// It is cut to milliseconds.
		if micros, ok := datetime.ParseTimestamp(text, time.UTC); ok {
			return micros + 1000*outward
		}
	}
	return nil
}

// statsText returns the statistics of a new file, for so many of its first columns, or for all if that is negative.
func statsText(summary *parquet.Summary, limit int64) string {
	type object = map[string]any
	stats := struct {
		Rows  int64  `json:"numRecords"`
		Min   object `json:"minValues"`
		Max   object `json:"maxValues"`
		Nulls object `json:"nullCount"`
	}{summary.Rows, object{}, object{}, object{}}
	put := func(at object, path []string, value any) {
		for _, name := range path[:len(path)-1] {
			if at[name] == nil {
				at[name] = object{}
			}
			at = at[name].(object)
		}
		at[path[len(path)-1]] = value
	}
	for i, c := range summary.Columns {
		if int64(i) == limit {
			break
		}
		if c.Nulls >= 0 {
			put(stats.Nulls, c.Path, c.Nulls)
		}
		if least, greatest := boundJSON(c.Min, c.Type, false), boundJSON(c.Max, c.Type, true); least != nil && greatest != nil {
			put(stats.Min, c.Path, least)
			put(stats.Max, c.Path, greatest)
		}
	}
	return asJSON(stats)
}

// boundJSON returns nil for a value that JSON cannot spell in a way that all readers take.
func boundJSON(value any, t types.Type, upper bool) any {
	spell := func(moment time.Time, layout string) any {
		if moment.Year() < 1600 || moment.Year() > 9999 {
			return nil
		}
		return moment.Format(layout)
	}
	switch v := value.(type) {
	case string:
		if bound, ok := lake.ShortBound(v, 32, upper); ok {
			return bound
		}
	case vector.Int128:
		return stdjson.Number(cast.Style{}.Text(t, v))
	case float32:
		return boundJSON(float64(v), t, upper)
	case float64:
		if !math.IsInf(v, 0) && !math.IsNaN(v) {
			return v
		}
	case int64:
		if coerce.IsTimestamp(t) && upper && v < math.MaxInt64-999 {
			v += 999
		}
		switch t {
		case types.Date:
			return spell(time.Unix(v*24*60*60, 0).UTC(), time.DateOnly)
		case types.Timestamp:
			return spell(time.UnixMicro(v).UTC(), "2006-01-02T15:04:05.000Z")
		case types.TimestampNTZ:
			return spell(time.UnixMicro(v).UTC(), "2006-01-02T15:04:05.000")
		}
		return v
	}
	return nil
}

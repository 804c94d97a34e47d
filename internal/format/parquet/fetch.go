package parquet

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
)

// span is the bytes of a file from start to before end.
type span struct{ start, end int64 }

// spans returns the sorted parts of a file, before limit, that belong to the wanted column chunks:
// their pages, and their indexes and Bloom filters, which read as zeros would rule rows out.
// Each part runs to the start of the next, since writers have given no lengths, or wrong ones.
func (f *footer) spans(wanted func(group, leaf int) bool, limit int64) []span {
	starts := []int64{limit}
	var spans []span
	for g, group := range f.RowGroups {
		for leaf, column := range group.Columns {
			m := column.Meta
			if m.Dictionary >= int64(len(Magic)) && (m.Dictionary < m.Data || m.Data == 0) {
				m.Data = m.Dictionary
			}
			for _, s := range []span{{m.Data, m.Data + m.Size}, {start: m.Bloom},
				{start: column.OffsetIndex}, {start: column.ColumnIndex}} {
				if s.start <= 0 || s.start >= limit {
					continue
				}
				starts = append(starts, s.start)
				if wanted(g, leaf) {
					spans = append(spans, s)
				}
			}
		}
	}
	slices.Sort(starts)
	for i, s := range spans {
		next, _ := slices.BinarySearch(starts, s.start+1)
		spans[i].end = min(limit, max(s.end, starts[next]))
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return bridge(spans)
}

// bridge joins sorted spans across their smallest gaps, to save requests at the cost of a tenth more bytes.
func bridge(spans []span) []span {
	var budget int64
	var gaps []int
	for i, s := range spans {
		budget += (s.end - s.start) / 10
		if i > 0 {
			gaps = append(gaps, i)
		}
	}
	width := func(i int) int64 { return max(0, spans[i].start-spans[i-1].end) }
	slices.SortFunc(gaps, func(i, j int) int { return cmp.Compare(width(i), width(j)) })
	bridged := make([]bool, len(spans))
	for _, i := range gaps {
		budget -= width(i)
		bridged[i] = budget >= 0 && width(i) < store.BlockSize/4
	}
	var joined []span
	for i, s := range spans {
		if last := len(joined) - 1; bridged[i] {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// localPaths returns the paths at which DuckDB can read the requested files. For a file that is remote or needs
// another schema, that is a sparse copy, with holes for what the query does not need. It goes when the query ends.
func (p *Reader) localPaths(ctx context.Context, env table.Env, request format.Request, layouts []*layout) ([]string, error) {
	files, columns := request.Files, withoutRowIndex(request.Columns)
	var dir string
	if slices.ContainsFunc(layouts, func(l *layout) bool { return l.tail != nil }) {
		var err error
		if dir, err = os.MkdirTemp(env.TempDir, "fetched-"); err != nil {
			return nil, err
		}
		env.AtEnd(func() { _ = os.RemoveAll(dir) })
	}
	var byLayout sync.Map
	wanted := func(l *layout) map[string]bool {
		if names, ok := byLayout.Load(l.key); ok {
			return names.(map[string]bool)
		}
		names := map[string]bool{}
		for _, column := range columns {
			matches := p.matcher(l, p.fields.Fields[column])
			for _, part := range l.root.parts {
				names[part.name] = names[part.name] || !env.PlanOnly && matches(part)
			}
		}
		byLayout.Store(l.key, names)
		return names
	}
	rowsBefore := make([]int64, len(files)+1)
	for i, layout := range layouts {
		rowsBefore[i+1] = rowsBefore[i] + layout.rows
	}
	paths, missing, tails := make([]string, len(files)), make([][]span, len(files)), make([][]byte, len(files))
	err := table.InParallel(ctx, env, len(files), func(context.Context) func(int) error {
		return func(i int) (err error) {
			if f := files[i]; layouts[i].tail != nil {
				paths[i] = filepath.Join(dir, strconv.Itoa(i)+".parquet")
				tails[i], missing[i], err = startCopy(f, layouts[i], paths[i], wanted(layouts[i]), func(decoded *footer) []bool {
					return p.neededGroups(layouts[i], decoded, request, request.Limit-rowsBefore[i])
				})
			} else {
				paths[i] = f.Path
				if !layouts[i].checked.After(env.Conf.Now) {
					err = store.Unchanged(f.Entry)
				}
			}
			return files[i].Failed(err)
		}
	})
	if err == nil {
		err = fetch(ctx, env, files, paths, missing)
	}
	for i, l := range layouts {
		if err == nil && l.deep != nil {
			err = files[i].Failed(pad(paths[i], tails[i], func(leaf int) bool {
				return leaf < len(l.leaves) && slices.Contains(l.deep, l.leafColumns[leaf]) && wanted(l)[l.leafColumns[leaf]]
			}))
		}
	}
	return paths, err
}

// startCopy makes a file that has only the tail of f, and returns that tail and the spans that it still needs.
func startCopy(
	f *format.File, layout *layout, path string, wanted map[string]bool, groups func(*footer) []bool,
) ([]byte, []span, error) {
	tail, limit := layout.tail, f.Size-int64(len(layout.tail))
	footer, err := decodeFooter(f, tail)
	if err != nil {
		return nil, nil, err
	}
	needed := groups(footer)
	if slices.Contains(needed, false) {
		tail, err = withRowGroups(tail, footer, needed)
	}
	if err == nil && layout.normalized != nil {
		tail, err = withSchema(tail, layout.normalized)
	}
	if err != nil {
		return nil, nil, err
	}
	out, err := os.Create(path)
	if err != nil {
		return nil, nil, err
	}
	_, headErr := out.WriteString(Magic)
	_, tailErr := out.WriteAt(tail, limit)
	wantedChunk := func(group, leaf int) bool {
		return needed[group] && (leaf >= len(layout.leaves) || wanted[layout.leafColumns[leaf]])
	}
	return tail, footer.spans(wantedChunk, limit), errors.Join(headErr, tailErr, out.Close())
}

// fetch copies the spans of each file to the same places in the file at its path.
func fetch(ctx context.Context, env table.Env, files []*format.File, paths []string, spans [][]span) error {
	var blocks []format.Piece
	for i, f := range files {
		for _, s := range spans[i] {
			for start := s.start; start < s.end; start += store.BlockSize {
				blocks = append(blocks, format.Piece{File: f, Index: i, Start: start, End: min(s.end, start+store.BlockSize)})
			}
		}
	}
	return table.InParallel(ctx, format.ForFiles(env, files), len(blocks), func(ctx context.Context) func(int) error {
		var data []byte
		return func(i int) error {
			b := blocks[i]
			data = slices.Grow(data[:0], int(b.End-b.Start))[:b.End-b.Start]
			if err := b.FS.ReadAt(ctx, b.Entry, data, b.Start); err != nil {
				return b.Failed(err)
			}
			out, err := os.OpenFile(paths[b.Index], os.O_WRONLY, 0)
			if err == nil {
				_, err = out.WriteAt(data, b.Start)
				err = errors.Join(err, out.Close())
			}
			return b.Failed(err)
		}
	})
}

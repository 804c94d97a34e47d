package delta

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/kernel/json"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/types"
)

// This file reads checkpoints.

const vectorType = "struct<storageType string, pathOrInlineDv string, offset int, sizeInBytes int, cardinality bigint>"

// checkpointSchema has what iskra reads and writes. A checkpoint may lack any of it.
var checkpointSchema = sync.OnceValue(func() *types.Struct {
	return mustParse(`
	add struct<path string, partitionValues map<string, string>, size bigint, modificationTime bigint, dataChange boolean,
		deletionVector ` + vectorType + `, stats string, tags map<string, string>, baseRowId bigint, defaultRowCommitVersion bigint,
		clusteringProvider string>,
	remove struct<path string, deletionTimestamp bigint, dataChange boolean, extendedFileMetadata boolean,
		partitionValues map<string, string>, size bigint, deletionVector ` +
		vectorType + `, baseRowId bigint, defaultRowCommitVersion bigint>,
	metaData struct<id string, name string, description string, format struct<provider string, options map<string, string>>,
		schemaString string, partitionColumns array<string>, configuration map<string, string>, createdTime bigint>,
	protocol struct<minReaderVersion int, minWriterVersion int, readerFeatures array<string>, writerFeatures array<string>>,
	txn struct<appId string, version bigint, lastUpdated bigint>,
	domainMetadata struct<domain string, configuration string, removed boolean>,
	sidecar struct<path string, sizeInBytes bigint>`)
})

func mustParse(ddl string) *types.Struct {
	schema, err := parser.Schema(ddl)
	if err != nil {
		panic(err)
	}
	return schema
}

// checkpoint is the Parquet files of one, which may have file actions.
type checkpoint struct {
	files []store.Entry
	// details holds those of each add, by path.
	details plan.Pin
}

func (l *log) readCheckpoint(ctx context.Context, env table.Env, c checkpointFiles, s *state) (err error) {
	if c.version < 0 {
		return nil
	}
	s.base = new(checkpoint)
	var actions [][]action
	if strings.HasSuffix(c.parts[0].Path, ".json") {
		actions, err = l.readActions(ctx, env, c.parts)
	} else {
		s.base.files, actions = c.parts, make([][]action, 1)
		actions[0], err = l.checkpointActions(ctx, env, c.parts, "metaData", "protocol", "txn", "domainMetadata", "sidecar")
	}
	if err != nil {
		return err
	}
	for _, a := range actions[0] {
		if a.Sidecar != nil {
			// They are always in this folder, even if the table has been moved since.
			_, name := store.Split(locate(l.root, a.Sidecar.Path))
			s.base.files = append(slices.Clip(s.base.files), store.Entry{Path: l.path("_sidecars/" + name), Size: a.Sidecar.Size})
		}
	}
	*s = *s.after(actions)
	s.checkpoint = c
	return l.readFiles(ctx, env, s)
}

// scan reads columns, or fields of them such as add.path. It passes over the rows in which the first few are all null.
func (l *log) scan(
	ctx context.Context, env table.Env, entries []store.Entry, schema *types.Struct,
	names []string, keys int, visit func(*vector.Batch) error,
) error {
	if len(entries) == 0 {
		return nil
	}
	// A table can be opened beside others, on a thread that must leave the action's own lists alone.
	var cleanups []func()
	env.AtEnd, env.AddDamageCheck, env.PlanOnly = func(cleanup func()) { cleanups = append(cleanups, cleanup) }, nil, false
	defer func() {
		for _, cleanup := range cleanups {
			cleanup()
		}
	}()
	request, q := format.Request{Files: l.asFiles(entries), Paths: map[int][]int{}}, new(ducksql.Select)
	var columnTypes []types.Type
	var present []ducksql.Expr
	for n, name := range names {
		column, field, nested := strings.Cut(name, ".")
		i := lake.IndexOf(schema.Fields, column)
		t := schema.Fields[i].Type
		if nested {
			fields := t.(*types.Struct).Fields
			request.Paths[n], t = []int{lake.IndexOf(fields, field)}, fields[lake.IndexOf(fields, field)].Type
		}
		request.Columns, columnTypes = append(request.Columns, i), append(columnTypes, t)
		q.Items, present = append(q.Items, ducksql.Item{Expr: ducksql.Column(n)}),
			append(present, ducksql.T("$1 IS NOT NULL", ducksql.Column(n)))
	}
	reader, err := parquet.Open(ctx, env, &format.Input{Schema: schema})
	if err != nil {
		return err
	}
	if q.From, err = reader.Scan(ctx, env, request); err != nil {
		return err
	}
	q.Where = []ducksql.Expr{ducksql.Or(present[:keys]...)}
	if err := env.Query(ctx, q, columnTypes, visit); err != nil {
		return unreadable(entries[0].Path, fmt.Errorf("the checkpoint is damaged: %s", err.Error()))
	}
	return nil
}

func (l *log) asFiles(entries []store.Entry) []*format.File {
	files := make([]*format.File, len(entries))
	for i, e := range entries {
		files[i] = &format.File{Entry: e, FS: l.fs}
	}
	return files
}

func newEncoder(t types.Type) (*json.Encoder, error) {
	options, err := json.ParseOptions(nil, &conf.Query{Zone: time.UTC})
	if err != nil {
		return nil, err
	}
	return json.NewEncoder(options, t)
}

// checkpointActions reads the actions of some kinds by way of JSON, as those of a commit are.
func (l *log) checkpointActions(ctx context.Context, env table.Env, entries []store.Entry, kinds ...string) (actions []action, _ error) {
	schema := types.StructOf()
	for _, kind := range kinds {
		schema.Fields = append(schema.Fields, checkpointSchema().Fields[lake.IndexOf(checkpointSchema().Fields, kind)])
	}
	encoder, err := newEncoder(schema)
	if err != nil {
		return nil, err
	}
	return actions, l.scan(ctx, env, entries, schema, kinds, len(kinds), func(b *vector.Batch) error {
		var lines []byte
		encoder.Bind(b.Columns)
		for row := range b.Len {
			lines = append(encoder.Append(lines, row), '\n')
		}
		parsed, err := l.parseActions(lines)
		actions = append(actions, parsed...)
		return err
	})
}

func (l *log) checkpointTombstones(ctx context.Context, env table.Env, c *checkpoint) (removed []*file, _ error) {
	actions, err := l.checkpointActions(ctx, env, c.files, "remove")
	for _, a := range actions {
		removed = append(removed, a.Remove)
	}
	return removed, err
}

// readFiles adds the checkpoint's files, without their details. A table may have millions.
func (l *log) readFiles(ctx context.Context, env table.Env, s *state) error {
	partitions := map[string]map[string]*string{}
	var key []byte
	columns := []string{"add.path", "add.partitionValues", "add.size", "add.modificationTime", "add.deletionVector"}
	return l.scan(ctx, env, s.base.files, checkpointSchema(), columns, 1, func(b *vector.Batch) error {
		files, values := make([]file, b.Len), b.Columns[1]
		sizes, times := slices.Clone(vector.Slice[int64](b.Columns[2])), slices.Clone(vector.Slice[int64](b.Columns[3]))
		for row := range files {
			f := &files[row]
			f.Path, f.Size, f.Modified, f.checkpoint = strings.Clone(b.Columns[0].String(row)), &sizes[row], &times[row], s.base
			f.location, key = locate(l.root, f.Path), values.AppendRows(key[:0], row, 1)
			f.Partition = partitions[string(key)]
			if f.Partition == nil {
				f.Partition = textMap(values.Get(row))
				partitions[string(key)] = f.Partition
			}
			if !b.Columns[4].IsNull(row) {
				f.Vector = vectorOf(b.Columns[4].Get(row).([]any))
			}
			s.files = append(s.files, f)
		}
		return nil
	})
}

func optional[T any](boxed any) *T {
	if value, ok := boxed.(T); ok {
		return &value
	}
	return nil
}

func textMap(boxed any) map[string]*string {
	entries, _ := boxed.(vector.Map)
	m := make(map[string]*string, len(entries.Keys))
	for i, key := range entries.Keys {
		m[key.(string)] = optional[string](entries.Values[i])
	}
	return m
}

func vectorOf(fields []any) *deletionVector {
	v := &deletionVector{Offset: optional[int32](fields[2])}
	v.Storage, _ = fields[0].(string)
	v.Where, _ = fields[1].(string)
	v.Size, _ = fields[3].(int32)
	v.Rows, _ = fields[4].(int64)
	return v
}

// detailsOf returns those of each file.
func (l *log) detailsOf(ctx context.Context, env table.Env, files []*file) ([]details, error) {
	all := make([]details, len(files))
	var byPath map[string]details
	var loaded *checkpoint
	for i, f := range files {
		if f.checkpoint == nil {
			all[i] = f.details
			continue
		}
		if f.checkpoint != loaded {
			var err error
			loaded = f.checkpoint
			byPath, err = plan.Once(ctx, &loaded.details, func() (map[string]details, error) { return l.readDetails(ctx, env, loaded) })
			if err != nil {
				return nil, err
			}
		}
		all[i] = byPath[f.Path]
	}
	return all, nil
}

func (l *log) readDetails(ctx context.Context, env table.Env, c *checkpoint) (map[string]details, error) {
	byPath, lacksStats := map[string]details{}, false
	columns := []string{"add.path", "add.stats", "add.tags", "add.baseRowId", "add.defaultRowCommitVersion", "add.clusteringProvider"}
	err := l.scan(ctx, env, c.files, checkpointSchema(), columns, 1, func(b *vector.Batch) error {
		for row := range b.Len {
			d := details{BaseRowID: optional[int64](b.Columns[3].Get(row)), RowVersion: optional[int64](b.Columns[4].Get(row))}
			d.Stats, _ = b.Columns[1].Get(row).(string)
			d.Clustering, _ = b.Columns[5].Get(row).(string)
			if !b.Columns[2].IsNull(row) {
				d.Tags = textMap(b.Columns[2].Get(row))
			}
			byPath[strings.Clone(b.Columns[0].String(row))], lacksStats = d, lacksStats || d.Stats == ""
		}
		return nil
	})
	if err == nil && lacksStats {
		// Statistics are only advice, and these may have types that iskra lacks.
		_ = l.readParsedStats(ctx, env, c, byPath)
	}
	return byPath, err
}

// readParsedStats takes the statistics that a checkpoint has only as a struct.
func (l *log) readParsedStats(ctx context.Context, env table.Env, c *checkpoint, byPath map[string]details) error {
	reader, err := parquet.Open(ctx, env, &format.Input{Files: l.asFiles(c.files[len(c.files)-1:])})
	if err != nil {
		return err
	}
	var parsed *types.Struct
	lake.MapFields(reader.FileSchema(), nil, func(path []string, f types.Field) types.Field {
		if slices.Equal(path, []string{"add", "stats_parsed"}) {
			parsed, _ = f.Type.(*types.Struct)
		}
		return f
	})
	if parsed == nil {
		return nil
	}
	encoder, err := newEncoder(parsed)
	if err != nil {
		return err
	}
	return l.scan(ctx, env, c.files, reader.FileSchema(), []string{"add.path", "add.stats_parsed"}, 1, func(b *vector.Batch) error {
		encoder.Bind(b.Columns[1].Children)
		for row := range b.Columns[1].Present() {
			if path := b.Columns[0].String(row); byPath[path].Stats == "" {
				d := byPath[path]
				d.Stats = string(encoder.Append(nil, row))
				byPath[strings.Clone(path)] = d
			}
		}
		return nil
	})
}

package delta

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// snapshot is a state as a [lake.Snapshot]. The Record of each file is its action.
type snapshot struct {
	*state
	log     *log
	columns *columns
	// zone is that of a partition's timestamp which has none.
	zone      *time.Location
	dataFiles func() ([]*lake.File, error)
}

func (l *log) snapshotOf(env table.Env, s *state) (*snapshot, error) {
	columns, err := readSchema(s.protocol, s.metadata)
	view := &snapshot{state: s, log: l, columns: columns, zone: env.Conf.Zone}
	view.dataFiles = sync.OnceValues(func() ([]*lake.File, error) { return view.convert(s.files) })
	return view, err
}

func (s *snapshot) info() lake.Info {
	info := lake.Info{Format: s.log.provider, Kind: Format, Location: s.log.location, Options: files.StoreOptions(s.log.options),
		URI: s.log.uri(s.log.root), ID: s.log.root + " " + s.metadata.ID, Name: fmt.Sprintf("%s (version %d)", s.log.root, s.version),
		Columns: s.columns.visible, Stored: s.columns.stored, ByID: s.columns.mapping == "id",
		Design: plan.Design{Notes: plan.Notes{Comment: s.metadata.Description, Properties: s.metadata.copy().Properties}}}
	for _, i := range s.columns.partitionBy {
		info.Constants = append(info.Constants, s.columns.visible.Fields[i].Name)
	}
	info.PartitionBy, info.ClusterBy = info.Constants, s.clusterBy()
	info.Properties["delta.minReaderVersion"], info.Properties["delta.minWriterVersion"] = fmt.Sprint(s.protocol.Reader),
		fmt.Sprint(s.protocol.Writer)
	for _, name := range s.protocol.WriterFeatures {
		info.Properties[featurePrefix+name] = "supported"
	}
	return info
}

func (l *log) tableOf(ctx context.Context, env table.Env, s *state, fixed bool) (*lake.Table, error) {
	view, err := l.snapshotOf(env, s)
	if err != nil {
		return nil, err
	}
	info := view.info()
	info.Fixed = fixed
	return lake.NewTable(ctx, env, info, view)
}

const clusteringDomain = "delta.clustering"

// clustering has the physical path of each column.
type clustering struct {
	Columns [][]string `json:"clusteringColumns"`
}

func (s *snapshot) clusterBy() (names []string) {
	var c clustering
	if d := s.domains[clusteringDomain]; d == nil || json.Unmarshal([]byte(d.Value), &c) != nil {
		return nil
	}
	for _, path := range c.Columns {
		var parts []string
		stored, visible := s.columns.stored, s.columns.visible
		for ; len(path) > 0 && stored != nil && lake.IndexOf(stored.Fields, path[0]) >= 0; path = path[1:] {
			i := lake.IndexOf(stored.Fields, path[0])
			parts = append(parts, visible.Fields[i].Name)
			stored, _ = stored.Fields[i].Type.(*types.Struct)
			visible, _ = visible.Fields[i].Type.(*types.Struct)
		}
		names = append(names, strings.Join(parts, "."))
	}
	return names
}

func (s *snapshot) DataFiles() ([]*lake.File, error) { return s.dataFiles() }

func records(files []*lake.File) []*file {
	actions := make([]*file, len(files))
	for i, f := range files {
		actions[i] = f.Record.(*file)
	}
	return actions
}

// convert returns the files that some actions name.
func (s *snapshot) convert(actions []*file) (converted []*lake.File, err error) {
	all, partitions := make([]lake.File, len(actions)), map[string][]any{}
	converted = make([]*lake.File, len(actions))
	var key []byte
	for i, a := range actions {
		f := &all[i]
		converted[i], f.Record, f.HasDeletes, f.InLog = f, a, a.Vector != nil, true
		if f.FS, f.Path, err = s.log.storeOf(a.location); err != nil {
			return nil, err
		}
		if a.Size == nil || a.Partition == nil && len(s.columns.partitionBy) > 0 {
			return nil, sparkerr.New("DELTA_STATE_RECOVER_ERROR", "The Delta log has no size or no partition for %s.", a.location)
		} else {
			f.Size = *a.Size
			if a.Modified != nil {
				f.Logged = *a.Modified
			}
		}
		key = key[:0]
		for _, column := range s.columns.partitionBy {
			key = append(append(key, partitionText(a, s.columns.stored.Fields[column].Name)...), 0xff)
		}
		f.Partition = partitions[string(key)]
		if f.Partition == nil {
			if f.Partition, err = s.parsePartition(a); err != nil {
				return nil, err
			}
			partitions[string(key)] = f.Partition
		}
	}
	return converted, nil
}

func partitionText(f *file, column string) string {
	value, found := f.Partition[column]
	for name := range f.Partition {
		if found {
			break
		}
		value, found = f.Partition[name], strings.EqualFold(name, column)
	}
	if !found || value == nil {
		return ""
	}
	return *value
}

func (s *snapshot) parsePartition(f *file) (values []any, err error) {
	values = make([]any, len(s.columns.partitionBy))
	for n, column := range s.columns.partitionBy {
		field := s.columns.stored.Fields[column]
		if text := partitionText(f, field.Name); text != "" {
			if values[n], err = (cast.Cast{From: types.String, To: field.Type, Zone: s.zone}).Value(text); err != nil {
				return nil, sparkerr.New("INVALID_PARTITION_VALUE",
					"The partition value %q of %s is not a valid %s.", text, f.location, types.SQL(field.Type))
			}
		}
	}
	return values, nil
}

// spellPartition is the inverse of parsePartition.
func (c *columns) spellPartition(values []any) (map[string]*string, error) {
	texts := map[string]*string{}
	for n, column := range c.partitionBy {
		field := c.stored.Fields[column]
		texts[field.Name] = nil
		switch {
		case values[n] == nil:
		case field.Type == types.Timestamp:
			texts[field.Name] = new(time.UnixMicro(values[n].(int64)).UTC().Format("2006-01-02T15:04:05.000000Z"))
		case field.Type == types.Binary && !utf8.Valid(values[n].([]byte)):
			return nil, sparkerr.Unsupported("a binary partition value that is not UTF-8, which Delta's log cannot hold")
		default:
			texts[field.Name] = new(cast.Style{}.Text(field.Type, values[n]))
		}
	}
	return texts, nil
}

func (*snapshot) Keys(f *lake.File) []any { return f.Partition }

func (s *snapshot) Selections(ctx context.Context, env table.Env, chosen []*lake.File) ([]files.Selection, error) {
	return s.selections(ctx, env, len(chosen), func(ctx context.Context, i int) (rows files.Selection, err error) {
		rows.Rows, err = s.log.readVector(ctx, chosen[i].Record.(*file))
		return rows, err
	})
}

func (s *snapshot) selections(
	ctx context.Context, env table.Env, n int, of func(context.Context, int) (files.Selection, error),
) ([]files.Selection, error) {
	if s.log.fs.Remote() {
		env.Threads = store.Requests
	}
	all := slices.Repeat([]files.Selection{{}}, n)
	return all, table.InParallel(ctx, env, n, func(ctx context.Context) func(int) error {
		return func(i int) (err error) { all[i], err = of(ctx, i); return err }
	})
}

func (s *snapshot) Current(ctx context.Context, env table.Env) (*lake.Table, error) {
	return s.log.provider.open(ctx, env, s.log.location, files.StoreOptions(s.log.options))
}

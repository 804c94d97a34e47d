package delta

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/parser"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/types"
)

// writeCheckpoint writes a classic one, which every table allows. stage is a folder from the store.
func (l *log) writeCheckpoint(job lake.Job, version int64, stage string) error {
	s, err := l.load(job.Ctx, job.Env, version)
	if err != nil {
		return err
	}
	actions, err := l.allActions(job, s)
	if err != nil {
		return err
	}
	// The engine turns the actions' JSON into Parquet.
	lines, err := encodeActions(actions)
	if err != nil {
		return err
	}
	source, err := os.CreateTemp(job.Env.TempDir, "actions-")
	if err != nil {
		return err
	}
	defer os.Remove(source.Name())
	defer source.Close()
	if _, err := source.Write(lines); err != nil {
		return err
	}
	fields := checkpointSchema().Fields
	rows, err := withStatsAsAsked(s,
		&plan.Read{Format: "json", Paths: []string{source.Name()}, Schema: types.StructOf(fields[:len(fields)-1]...)})
	if err != nil {
		return err
	}
	var written []format.Written
	err = job.Output(rows, func(out table.Output) error {
		writeJob, err := files.NewWriteJob(job.Env, &plan.Write{Single: true}, nil, out)
		if err != nil {
			return err
		}
		w, err := parquet.Create(job.Env, writeJob.Schema, format.Options{"compression": "snappy"})
		if err == nil {
			writeJob.Dir = filepath.Clean(stage)
			written, err = w.Write(job.Ctx, writeJob)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := l.fs.Publish(job.Ctx, written[0].Path, l.path(fmt.Sprintf("%020d.checkpoint.parquet", version)), false); err != nil {
		return err
	}
	hint := fmt.Appendf(nil, `{"version":%d,"size":%d,"numOfAddFiles":%d}`+"\n", version, len(actions), len(s.files))
	return store.WriteFile(job.Ctx, l.fs, stage, l.path("_last_checkpoint"), hint, true)
}

func (l *log) allActions(job lake.Job, s *state) ([]action, error) {
	actions := []action{{Protocol: s.protocol}, {Metadata: s.metadata.copy()}}
	for _, app := range slices.Sorted(maps.Keys(s.apps)) {
		actions = append(actions, action{Txn: s.apps[app]})
	}
	for _, name := range slices.Sorted(maps.Keys(s.domains)) {
		actions = append(actions, action{Domain: s.domains[name]})
	}
	adds, err := l.withDetails(job, s.files)
	if err != nil {
		return nil, err
	}
	for _, f := range adds {
		f.DataChange = false
		actions = append(actions, action{Add: f})
	}
	retention, err := s.metadata.retention()
	if err != nil {
		return nil, err
	}
	removed, err := l.tombstones(job.Ctx, job.Env, s, time.Now().Add(-retention).UnixMilli())
	for _, f := range removed {
		// Only VACUUM needs a tombstone, and delta-rs cannot read one whose partition has a null.
		tombstone := *f
		tombstone.Partition, tombstone.Extended = nil, false
		actions = append(actions, action{Remove: &tombstone})
	}
	return actions, err
}

// withDetails returns whole copies of some add actions.
func (l *log) withDetails(job lake.Job, files []*file) ([]*file, error) {
	all, err := l.detailsOf(job.Ctx, job.Env, files)
	copies := make([]*file, len(all))
	for i, d := range all {
		copies[i] = new(*files[i])
		copies[i].details, copies[i].checkpoint = d, nil
		if copies[i].Partition == nil {
			copies[i].Partition = map[string]*string{}
		}
	}
	return copies, err
}

// withStatsAsAsked follows the table's properties on the form of a checkpoint's statistics.
func withStatsAsAsked(s *state, rows plan.Relation) (plan.Relation, error) {
	add := build.Column("add")
	set := func(name string, value plan.Expr) {
		add = &plan.UpdateField{Base: add, Path: []string{name}, Value: value}
	}
	if s.metadata.enables("delta.checkpoint.writeStatsAsStruct") {
		columns, err := readSchema(s.protocol, s.metadata)
		if err != nil {
			return nil, err
		}
		data, partition := types.StructOf(), build.Call("named_struct")
		for i, f := range columns.stored.Fields {
			if slices.Contains(columns.partitionBy, i) {
				value := build.Cast(build.SQL("nullif(try_element_at(`add`.partitionValues, ?), '')", f.Name), f.Type)
				partition.Args = append(partition.Args, build.String(f.Name), value)
			} else {
				data.Fields = append(data.Fields, f)
			}
		}
		stats := mustParse("numRecords bigint, tightBounds boolean")
		for name, leaf := range map[string]types.Type{"minValues": nil, "maxValues": nil, "nullCount": types.Long} {
			if t := statsType(data, leaf); t != nil {
				stats.Fields = append(stats.Fields, types.Field{Name: name, Type: t, Nullable: true})
			}
		}
		set("stats_parsed", build.Call("from_json", build.Named("add.stats"), build.String(parser.TypeJSON(stats))))
		if partition.Args != nil {
			set("partitionValues_parsed", partition)
		}
	}
	if s.metadata.Properties["delta.checkpoint.writeStatsAsJson"] == "false" {
		set("stats", nil)
	}
	return &plan.WithColumns{Unary: build.Over(rows), Columns: []*plan.Alias{build.As(add, "add")}}, nil
}

// statsType returns the fields that have bounds, or with a leaf type, all with that type. It returns nil for none.
func statsType(s *types.Struct, leaf types.Type) types.Type {
	var fields []types.Field
	for _, f := range s.Fields {
		t := leaf
		if inner, ok := f.Type.(*types.Struct); ok {
			t = statsType(inner, leaf)
		} else if leaf == nil && (coerce.IsNumeric(f.Type) || coerce.IsDatetime(f.Type) || f.Type == types.String) {
			t = f.Type
		}
		if t != nil {
			fields = append(fields, types.Field{Name: f.Name, Type: t, Nullable: true})
		}
	}
	if fields == nil {
		return nil
	}
	return types.StructOf(fields...)
}

package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// listing is the files of a snapshot.
type listing struct {
	tasks []ice.FileScanTask
	// sequences has the data sequence number of each equality delete file.
	sequences map[string]int64
}

func (r *ref) list(ctx context.Context, v *version, s *ice.Snapshot) (*listing, error) {
	if s == nil {
		return new(listing), nil
	}
	key := fmt.Sprint(v.TableUUID(), s.SnapshotID, s.ManifestList)
	if l, ok := r.provider.listings.Get(key); ok {
		return l, nil
	}
	from := fileIO{ctx: ctx, version: v}
	tasks, err := from.table(v.Metadata).Scan(ice.WithSnapshotID(s.SnapshotID)).PlanFiles(ctx)
	if err != nil {
		return nil, unreadable(r.location, err)
	}
	// A large file comes as several tasks in a row.
	l := &listing{tasks: slices.CompactFunc(tasks, func(a, b ice.FileScanTask) bool { return a.File == b.File })}
	if slices.ContainsFunc(l.tasks, func(t ice.FileScanTask) bool { return t.EqualityDeleteFiles != nil }) {
		if l.sequences, err = deleteSequences(from, s); err != nil {
			return nil, unreadable(r.location, err)
		}
	}
	r.provider.listings.Add(key, l)
	return l, nil
}

// snapshot is a [lake.Snapshot]. The Record of each file is its *ice.FileScanTask.
type snapshot struct {
	*ref
	*version
	*listing
	schema  *iceberg.Schema
	columns *columns
	// constants has the indexes of the columns that some file is partitioned by.
	constants []int
	files     []*lake.File
}

func (r *ref) tableOf(ctx context.Context, env table.Env, v *version, at moment) (_ *lake.Table, err error) {
	s := &snapshot{ref: r, version: v, schema: at.schema}
	if s.columns, err = readSchema(at.schema.Fields(), v.NameMapping()); err != nil {
		return nil, unreadable(r.location, err)
	}
	if s.listing, err = r.list(ctx, v, at.snapshot); err != nil {
		return nil, err
	}
	info := s.info(at)
	if s.files, err = s.convert(s.tasks); err != nil {
		return nil, unreadable(r.location, err)
	}
	return lake.NewTable(ctx, env, info, s)
}

// info also finds the constants.
func (s *snapshot) info(at moment) lake.Info {
	name := "no snapshot"
	if at.snapshot != nil {
		name = "snapshot " + strconv.FormatInt(at.snapshot.SnapshotID, 10)
	}
	info := lake.Info{Format: s.provider, Kind: kind, Location: s.location, Options: s.options, URI: s.Location(), Fixed: at.fixed,
		ID: s.Location() + " " + s.TableUUID().String(), Name: fmt.Sprintf("%s (%s, schema %d)", s.location, name, s.schema.ID),
		Columns: s.columns.visible, Stored: s.columns.stored, ByID: true, Defaults: s.columns.defaults}
	info.Properties = lake.WithOptions(s.Properties(), map[string]string{ice.PropertyFormatVersion: strconv.Itoa(s.Version())})
	info.Comment = info.Properties["comment"]
	delete(info.Properties, "comment")
	info.PartitionBy, info.Transforms = partitioning(s.PartitionSpec(), s.schema)
	used := map[int]bool{s.DefaultPartitionSpec(): true}
	for _, t := range s.tasks {
		used[int(t.File.SpecID())] = true
	}
	for i, f := range s.schema.Fields() {
		count := 0
		for id := range used {
			if identityField(s.PartitionSpecByID(id), f.ID) != 0 {
				count++
			}
		}
		if count > 0 {
			s.constants, info.Constants = append(s.constants, i), append(info.Constants, f.Name)
		}
		if count > 0 && count < len(used) {
			info.Sparse = append(info.Sparse, f.Name)
		}
	}
	return info
}

// partitioning returns a spec as a [plan.Design] has it.
func partitioning(spec iceberg.PartitionSpec, schema *iceberg.Schema) (columns, transforms []string) {
	for _, f := range spec.Fields() {
		if name, found := schema.FindColumnName(f.SourceID()); found && f.Transform.String() != "void" {
			columns, transforms = append(columns, name), append(transforms, strings.TrimPrefix(f.Transform.String(), "identity"))
		}
	}
	if strings.Join(transforms, "") == "" {
		return columns, nil
	}
	return columns, transforms
}

// identityField returns the ID of the partition field that has a column's own value, or 0.
func identityField(spec *iceberg.PartitionSpec, column int) int {
	if spec != nil {
		for _, f := range spec.FieldsBySourceID(column) {
			if f.Transform.Equals(iceberg.IdentityTransform{}) {
				return f.FieldID
			}
		}
	}
	return 0
}

func (s *snapshot) convert(tasks []ice.FileScanTask) (converted []*lake.File, err error) {
	fields := map[int32][]int{}
	for _, spec := range s.PartitionSpecs() {
		for _, column := range s.constants {
			fields[int32(spec.ID())] = append(fields[int32(spec.ID())], identityField(&spec, s.schema.Field(column).ID))
		}
	}
	converted = make([]*lake.File, len(tasks))
	for i := range tasks {
		t := &tasks[i]
		f := &lake.File{Record: t, HasDeletes: len(t.DeleteFiles)+len(t.EqualityDeleteFiles)+len(t.DeletionVectorFiles) > 0}
		if err := s.describe(&f.File, t.File); err != nil {
			return nil, err
		}
		partition := t.File.Partition()
		converted[i], f.Partition = f, make([]any, len(s.constants))
		for n, field := range fields[t.File.SpecID()] {
			if f.Partition[n], err = boxed(partition[field], s.columns.visible.Fields[s.constants[n]].Type); err != nil {
				return nil, err
			}
		}
	}
	return converted, nil
}

// describe fills in where a file of rows or of deletes is.
func (s *snapshot) describe(f *format.File, d iceberg.DataFile) (err error) {
	if sort := string(d.FileFormat()); !strings.EqualFold(sort, string(iceberg.ParquetFile)) {
		return sparkerr.Unsupported("the %s file %s of an Iceberg table; only Parquet is read", sort, d.FilePath())
	} else if len(d.KeyMetadata()) > 0 {
		return sparkerr.Unsupported("the encrypted file %s of an Iceberg table", d.FilePath())
	}
	f.Size, f.InLog = d.FileSizeBytes(), true
	f.FS, f.Path, err = s.locate(d.FilePath())
	return err
}

func taskOf(f *lake.File) *ice.FileScanTask { return f.Record.(*ice.FileScanTask) }

func (s *snapshot) DataFiles() ([]*lake.File, error) { return s.files, nil }

func (s *snapshot) RowCounts(_ context.Context, _ table.Env, files []*lake.File) ([]int64, error) {
	counts := make([]int64, len(files))
	for i, f := range files {
		counts[i] = taskOf(f).File.Count()
	}
	return counts, nil
}

func (s *snapshot) Bounds(_ context.Context, _ table.Env, files []*lake.File, column types.Field) ([]table.Bounds, error) {
	bounds := make([]table.Bounds, len(files))
	field, found := s.schema.FindFieldByID(int(parquet.IDOf(column).ID))
	if _, nested := field.Type.(iceberg.NestedType); !found || nested {
		return bounds, nil
	}
	for i, f := range files {
		d := taskOf(f).File
		nulls, counted := d.NullValueCounts()[field.ID]
		bounds[i] = table.Bounds{NoNulls: counted && nulls == 0, OnlyNulls: counted && nulls == d.Count(),
			Min: parseBound(d.LowerBoundValues()[field.ID], field.Type), Max: parseBound(d.UpperBoundValues()[field.ID], field.Type)}
	}
	return bounds, nil
}

// parseBound returns nil for what it cannot be sure of.
func parseBound(data []byte, t iceberg.Type) any {
	spark := primitiveOf(t)
	switch {
	case len(data) == 0, t.Equals(iceberg.UUIDType{}): // some writers have ordered UUIDs as signed numbers
		return nil
	case len(data) == 4 && spark == types.Long:
		t = iceberg.Int32Type{}
	case len(data) == 4 && spark == types.Double:
		t = iceberg.Float32Type{}
	case len(data) == 4 && (spark == types.Timestamp || spark == types.TimestampNTZ):
		return nil
	}
	literal, err := iceberg.LiteralFromBytes(t, data)
	if err != nil {
		return nil
	}
	value, _ := boxed(literal, spark)
	return value
}

func (s *snapshot) Keys(f *lake.File) []any {
	d, spec := taskOf(f).File, s.PartitionSpec()
	if int(d.SpecID()) != spec.ID() {
		return nil
	}
	var keys []any
	for _, field := range spec.PartitionType(s.schema).FieldList {
		key, _ := boxed(d.Partition()[field.ID], primitiveOf(field.Type))
		keys = append(keys, key)
	}
	return keys
}

func (s *snapshot) Current(ctx context.Context, env table.Env) (*lake.Table, error) {
	return s.provider.open(ctx, env, s.location, s.options)
}

package iceberg

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	ice "github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/dv"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// This file turns the three kinds of delete into the positions of the rows that they remove.

// deleter collects them for some files.
type deleter struct {
	*snapshot
	ctx    context.Context
	env    table.Env
	chosen []*lake.File
	gone   []files.Selection
}

func (s *snapshot) Selections(ctx context.Context, env table.Env, chosen []*lake.File) ([]files.Selection, error) {
	d := &deleter{snapshot: s, ctx: ctx, env: env, chosen: chosen, gone: make([]files.Selection, len(chosen))}
	for i, f := range chosen {
		if f.HasDeletes {
			d.gone[i].Rows = roaring64.New()
		}
	}
	for _, step := range []func() error{d.byVector, d.byPosition, d.byEquality} {
		if err := step(); err != nil {
			return nil, unreadable(s.location, err)
		}
	}
	return d.gone, nil
}

func (d *deleter) byVector() error {
	env := d.env
	if store.IsRemote(d.Location()) {
		env.Threads = store.Requests
	}
	return table.InParallel(d.ctx, env, len(d.chosen), func(ctx context.Context) func(int) error {
		return func(i int) error {
			for _, blob := range taskOf(d.chosen[i]).DeletionVectorFiles {
				if err := d.readVector(ctx, blob, d.gone[i].Rows); err != nil {
					return fmt.Errorf("%s: %w", blob.FilePath(), err)
				}
			}
			return nil
		}
	})
}

func (d *deleter) readVector(ctx context.Context, blob iceberg.DataFile, into *roaring64.Bitmap) error {
	from, path, err := d.locate(blob.FilePath())
	if err != nil {
		return err
	}
	file, err := from.Stat(ctx, path)
	if err != nil {
		return err
	}
	offset, size := blob.ContentOffset(), blob.ContentSizeInBytes()
	if offset == nil || size == nil || *offset < 0 || *size < 0 || *size > file.Size-*offset {
		return fmt.Errorf("a deletion vector lies outside the file's %d bytes", file.Size)
	}
	data := make([]byte, *size)
	if err := from.ReadAt(ctx, file, data, *offset); err != nil {
		return err
	}
	positions, err := dv.DeserializeDV(data, blob.Count())
	if err == nil {
		into.AddMany(slices.Collect(positions.Positions()))
	}
	return err
}

// scan returns a query for all the columns that some files are read with, and for the address of each row if they have one.
func (d *deleter) scan(in *format.Input, c files.Chosen) (_ *ducksql.Select, err error) {
	if c.Reader, err = parquet.Open(d.ctx, d.env, in); err != nil {
		return nil, err
	}
	var request table.Request
	for i := range in.Schema.Fields {
		request.Columns = append(request.Columns, i)
	}
	if c.Addresses != nil {
		request.Columns = append(request.Columns, len(in.Schema.Fields)+1)
	}
	rows, err := c.Table().Scan(d.ctx, d.env, request)
	return lake.Selecting(rows.From, rows.Columns), err
}

func (d *deleter) byPosition() error {
	c := files.Chosen{Partition: []int{-1, -1}}
	targets, seen := map[string]*roaring64.Bitmap{}, map[string]bool{}
	for i, f := range d.chosen {
		for _, deletes := range taskOf(f).DeleteFiles {
			targets[taskOf(f).File.FilePath()] = d.gone[i].Rows
			if !seen[deletes.FilePath()] {
				seen[deletes.FilePath()], c.Files = true, append(c.Files, new(format.File))
				if err := d.describe(c.Files[len(c.Files)-1], deletes); err != nil {
					return err
				}
			}
		}
	}
	if c.Files == nil {
		return nil
	}
	schema := types.StructOf(types.Field{Name: "file_path", Type: types.String, Nullable: true},
		types.Field{Name: "pos", Type: types.Long, Nullable: true})
	q, err := d.scan(&format.Input{Schema: schema}, c)
	if err != nil {
		return err
	}
	return d.env.Query(d.ctx, q, []types.Type{types.String, types.Long}, func(b *vector.Batch) error {
		if b.Columns[0].HasNulls() || b.Columns[1].HasNulls() {
			return fmt.Errorf("a position delete file, such as %s, lacks a path or a position", c.Files[0].Path)
		}
		for row, position := range vector.Slice[int64](b.Columns[1]) {
			if rows := targets[b.Columns[0].String(row)]; rows != nil {
				rows.Add(uint64(position))
			}
		}
		return nil
	})
}

// equalities is the delete files that compare the same columns, and the data files that they apply to.
type equalities struct {
	ids []int
	// global deletes are of no partition, and apply to all.
	global        bool
	deletes, data files.Chosen
}

func (d *deleter) byEquality() error {
	groups, seen := map[string]*equalities{}, map[string]*equalities{}
	for i, f := range d.chosen {
		t := taskOf(f)
		for _, deletes := range t.EqualityDeleteFiles {
			g := seen[deletes.FilePath()]
			if g == nil {
				fresh := &equalities{ids: deletes.EqualityFieldIDs(), global: d.PartitionSpecByID(int(deletes.SpecID())).IsUnpartitioned()}
				key := fmt.Sprint(fresh.ids, fresh.global)
				if groups[key] == nil {
					groups[key] = fresh
				}
				g, seen[deletes.FilePath()] = groups[key], groups[key]
				if err := d.addFile(&g.deletes, g, deletes, d.sequences[deletes.FilePath()], nil); err != nil {
					return err
				}
			}
			if address := int64(i) << format.PositionBits; !slices.Contains(g.data.Addresses[max(0, len(g.data.Addresses)-1):],
				any(address)) {
				g.data.Addresses = append(g.data.Addresses, address)
				sequence, _ := orNull(t.DataSequenceNumber).(int64)
				if err := d.addFile(&g.data, g, t.File, sequence, f.Partition); err != nil {
					return err
				}
			}
		}
	}
	for _, g := range groups {
		if err := d.match(g); err != nil {
			return err
		}
	}
	return nil
}

// addFile gives a file the constants that match needs: its partition as text, its sequence number, and then the table's own.
func (d *deleter) addFile(to *files.Chosen, g *equalities, file iceberg.DataFile, sequence int64, constants []any) error {
	var partition []any
	if spec := d.PartitionSpecByID(int(file.SpecID())); !g.global {
		partition = []any{spec.ID()}
		for _, field := range spec.Fields() {
			partition = append(partition, file.Partition()[field.FieldID])
		}
	}
	f := &format.File{Partition: append([]any{partitionText(partition), sequence}, constants...)}
	to.Files = append(to.Files, f)
	return d.describe(f, file)
}

// partitionText is the same for equal values, even if their column has been widened in between.
func partitionText(values []any) (text string) {
	for _, value := range values {
		if f, ok := value.(float32); ok {
			value = float64(f)
		}
		text += strconv.FormatBool(value == nil) + strconv.Quote(fmt.Sprint(value))
	}
	return text
}

// match finds the rows that equal a delete of their partition which is newer than they are.
func (d *deleter) match(g *equalities) error {
	keys, err := d.keyColumns(g.ids)
	if err != nil {
		return err
	}
	n := len(g.ids)
	schema := lake.Nullable(types.StructOf(append(keys.stored.Fields,
		types.Field{Name: "_iskra_partition", Type: types.String}, types.Field{Name: "_iskra_sequence", Type: types.Long})...))
	g.data.Partition = append(slices.Repeat([]int{-1}, n), 0, 1)
	g.deletes.Partition, g.data.Overrides = g.data.Partition, map[int]int{}
	for at, column := range d.constants {
		if key := slices.Index(g.ids, d.schema.Field(column).ID); key >= 0 {
			g.data.Overrides[key] = 2 + at
		}
	}
	data, err := d.scan(&format.Input{Schema: schema, ByID: true, Defaults: keys.defaults}, g.data)
	if err != nil {
		return err
	}
	deletes, err := d.scan(&format.Input{Schema: schema, ByID: true}, g.deletes)
	if err != nil {
		return err
	}
	other := func(i int) ducksql.Expr { return ducksql.Column(n + 3 + i) }
	on := ducksql.T("$1 < $2", ducksql.Column(n+1), other(n+1))
	for i := range deletes.Items {
		deletes.Items[i].As = ducksql.Column(n + 3 + i)
		if i <= n {
			on = ducksql.T("$1 AND $2 IS NOT DISTINCT FROM $3", on, ducksql.Column(i), other(i))
		}
	}
	join := &ducksql.Join{Keyword: "SEMI JOIN", Left: &ducksql.Derived{Query: data}, Right: &ducksql.Derived{Query: deletes}, On: on}
	q := lake.Selecting(join, []ducksql.Expr{ducksql.Field(ducksql.Column(n+2), 0)})
	return d.env.Query(d.ctx, q, []types.Type{types.Long}, func(b *vector.Batch) error {
		for _, address := range vector.Slice[int64](b.Columns[0]) {
			d.gone[address>>format.PositionBits].Rows.Add(uint64(address & (1<<format.PositionBits - 1)))
		}
		return nil
	})
}

// keyColumns returns the columns with some IDs. One that has been dropped still counts.
func (d *deleter) keyColumns(ids []int) (*columns, error) {
	var fields []iceberg.NestedField
	known := d.schema.Fields()
	for _, schema := range slices.Backward(d.Schemas()) {
		known = append(known, schema.Fields()...)
	}
	for _, id := range ids {
		i := slices.IndexFunc(known, func(f iceberg.NestedField) bool { return f.ID == id })
		if i < 0 || primitiveOf(known[i].Type) == nil {
			return nil, sparkerr.Unsupported("the equality deletes of the Iceberg table %s, whose field %d is no plain column",
				d.location, id)
		}
		fields = append(fields, known[i])
	}
	return readSchema(fields, d.NameMapping())
}

func deleteSequences(from fileIO, s *ice.Snapshot) (map[string]int64, error) {
	manifests, err := s.Manifests(from)
	sequences := map[string]int64{}
	for _, m := range manifests {
		if m.ManifestContent() != iceberg.ManifestContentDeletes {
			continue
		}
		for entry, err := range m.Entries(from, true) {
			if err != nil {
				return nil, err
			}
			sequences[entry.DataFile().FilePath()] = entry.SequenceNum()
		}
	}
	return sequences, err
}

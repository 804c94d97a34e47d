package iceberg

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// txn is a [lake.Txn].
type txn struct {
	lake.Job
	*ref
	given format.Options
	// start is the version that it began on, or the staged one. base is nil if there was no table.
	start *version
	base  *lake.Table
	// updates change the table's definition, which then is next.
	updates []ice.Update
	next    ice.Metadata
	// replaces says that the rows begin afresh.
	replaces bool
}

func (p *provider) Begin(job lake.Job, location string, options map[string]string) (lake.Txn, error) {
	r, err := p.find(job.Ctx, job.Env, location, options)
	if err != nil {
		return nil, err
	}
	t := &txn{Job: job, ref: r, given: options}
	t.start, err = r.current(job.Ctx, job.Env)
	if err = cmp.Or(err, t.checkOptions()); err != nil || t.start == nil {
		return t, err
	}
	if t.start.hasLongDefault {
		return nil, sparkerr.Unsupported("writing to the Iceberg table %s, which has a default value of more than 15 digits", r.location)
	} else if f, ok := r.home.(*folder); ok {
		if err := f.checkWritable(t.start); err != nil {
			return nil, err
		}
	}
	t.next = t.start.Metadata
	t.base, err = r.tableOf(job.Ctx, job.Env, t.start, t.start.now())
	return t, err
}

var writeOptions = strings.Fields(`replaceWhere overwrite-mode merge-schema write-format compression-codec target-file-size-bytes
	check-nullability check-ordering fanout-enabled distribution-mode use-table-distribution-and-ordering`)

func (t *txn) checkOptions() error {
	for _, name := range slices.Concat(travelOptions, strings.Fields("txnAppId output-spec-id validate-from-snapshot-id")) {
		if t.given.Has(name) {
			return sparkerr.Unsupported("the option %s on a write to an Iceberg table", name)
		}
	}
	for _, key := range []string{"spark.wap.id", "spark.wap.branch"} {
		if t.Env.Conf.Values[key] != "" {
			return sparkerr.Unsupported("the setting %s", key)
		}
	}
	return nil
}

func (t *txn) Base() *lake.Table { return t.base }

func (t *txn) Rules() (*lake.Rules, error) {
	schema, properties := t.next.CurrentSchema(), t.next.Properties()
	c, err := readSchema(schema.Fields(), nil)
	switch sort := cmp.Or(t.given.Get("write-format"), properties.Get("write.format.default", "parquet")); {
	case err != nil:
		return nil, err
	case c.unwritable != nil:
		return nil, sparkerr.Unsupported("writing the column `%s` of an Iceberg table, of the type %s",
			c.unwritable.Name, c.unwritable.Type)
	case !strings.EqualFold(sort, "parquet"):
		return nil, sparkerr.Unsupported("writing %s files to an Iceberg table", sort)
	case properties["encryption.key-id"] != "":
		return nil, sparkerr.Unsupported("writing to an encrypted Iceberg table")
	}
	r := &lake.Rules{Schema: c.visible, Stored: c.stored, FieldIDs: true, Generators: map[int]lake.Generator{},
		Compression: cmp.Or(t.given.Get("compression-codec"), properties.Get(ice.ParquetCompressionKey, "zstd")),
		FileBytes:   properties.GetInt64(ice.WriteTargetFileSizeBytesKey, ice.WriteTargetFileSizeBytesDefault),
		CheckOverwrite: func() error {
			return formats.CheckOverwrite(lake.WithoutOptions(t.given, writeOptions, []string{summaryPrefix}))
		}}
	if size, err := strconv.ParseInt(t.given.Get("target-file-size-bytes"), 10, 64); err == nil {
		r.FileBytes = size
	}
	if r.FS, r.DataDir, err = t.start.locate(t.dataLocation()); err != nil {
		return nil, err
	}
	r.Root = r.DataDir
	for i, f := range schema.Fields() {
		if value, err := defaultOf(f, func(f iceberg.NestedField) any { return f.WriteDefault }); err != nil {
			return nil, err
		} else if value != nil {
			r.Generators[i] = lake.Generator{Kind: lake.Default, Value: build.Literal(c.visible.Fields[i].Type, value)}
		}
	}
	r.Keys, err = keysOf(t.next.PartitionSpec(), schema)
	return r, err
}

// dataLocation is spelled as the table's metadata spells it.
func (t *txn) dataLocation() string {
	return strings.TrimRight(t.next.Properties().Get(ice.WriteDataPathKey, strings.TrimRight(t.next.Location(), "/")+"/data"), "/")
}

func keysOf(spec iceberg.PartitionSpec, schema *iceberg.Schema) (keys []lake.Key, _ error) {
	for _, f := range spec.Fields() {
		path, source := pathTo(schema.Fields(), f.SourceID())
		key := lake.Key{Name: f.Name, Path: path}
		switch from := primitiveOf(source); {
		case f.Transform.Equals(iceberg.VoidTransform{}):
			// Its column may have been dropped.
			key = lake.Key{Name: f.Name, Path: []int{0}, Type: types.Int, Transform: func(any) any { return nil }}
		case path == nil || len(f.SourceIDs) > 1 || !f.Transform.CanTransform(source):
			return nil, sparkerr.Unsupported("writing to an Iceberg table with the partition field %s", f.String())
		case f.Transform.Equals(iceberg.IdentityTransform{}):
			key.Type = from
		default:
			to := primitiveOf(f.Transform.ResultType(source))
			key.Type, key.Transform = to, func(value any) any {
				result := f.Transform.Apply(iceberg.Optional[iceberg.Literal]{Valid: true, Val: literalOf(value, from)})
				value, _ = boxed(result.Val, to) // it has the transform's own type
				return value
			}
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// pathTo returns the indexes that lead through structs to the field with an ID, and its type. It returns nil if there is none.
func pathTo(fields []iceberg.NestedField, id int) ([]int, iceberg.Type) {
	for i, f := range fields {
		if f.ID == id {
			return []int{i}, f.Type
		} else if path, t := pathTo(as[iceberg.StructType](f.Type).FieldList, id); path != nil {
			return append([]int{i}, path...), t
		}
	}
	return nil, nil
}

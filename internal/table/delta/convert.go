package delta

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// convert gives a folder of Parquet files a log. One that has a log stays as it is.
func (p *Provider) convert(job lake.Job, command *plan.Maintain) (plan.Relation, error) {
	named, ok := command.Table.(*plan.Table)
	if !ok || len(named.Name) != 2 || !strings.EqualFold(named.Name[0], "parquet") && !p.Accepts(named.Name[0]) {
		return nil, sparkerr.Unsupported("CONVERT TO DELTA of anything but parquet.`path`")
	}
	// Delta Connect's client opens the table by the name that it gets back.
	return build.List("identifier", []string{plan.QuoteName(Format, named.Name[1])}), job.Change(p,
		named.Name[1], nil, func(c *lake.Change) error {
			if c.Base() != nil {
				return nil
			}
			t, partitions := c.Txn.(*txn), cmp.Or(command.Partitions, types.StructOf())
			listed, err := files.Provider{}.Open(job.Ctx, job.Env,
				&plan.Read{Format: "parquet", Paths: named.Name[1:], Options: map[string]string{"mergeschema": "true"}})
			if err != nil {
				return err
			}
			if !slices.EqualFunc(listed.PartitionColumns(), partitions.Names(), strings.EqualFold) {
				return sparkerr.New("DELTA_UNEXPECTED_NUM_PARTITION_COLUMNS_FROM_FILE_NAME",
					"The files are partitioned by %q. Give those columns and their types in PARTITIONED BY.", listed.PartitionColumns())
			}
			schema := types.StructOf(
				slices.Concat(files.WithoutColumns(job.Env, listed.Schema(), partitions.Fields).Fields, partitions.Fields)...)
			if err := t.Define(&lake.Definition{Schema: schema, Design: plan.Design{PartitionBy: partitions.Names()}}); err != nil {
				return err
			} else if t.columns.mapping != "none" {
				return sparkerr.Unsupported("CONVERT TO DELTA with column mapping; set that afterwards")
			}
			for _, f := range listed.Files() {
				if f.Size == 0 {
					continue
				}
				add, err := t.adopt(f)
				if err != nil {
					return err
				}
				t.existing = append(t.existing, add)
			}
			c.Pending.Operation, c.Pending.Metrics["numConvertedFiles"] = "CONVERT", int64(len(t.existing))
			// This checks the partition values.
			_, err = (&snapshot{log: t.log, columns: t.columns, zone: job.Env.Conf.Zone}).convert(t.existing)
			return err
		})
}

func (t *txn) adopt(f table.File) (*file, error) {
	location := locate(t.log.root, f.URI)
	add := &file{Path: t.log.uriOf(location), location: location, Size: &f.Size,
		Modified: new(time.Now().UnixMilli()), Partition: map[string]*string{}}
	for i, folder := range strings.Split(f.Partition, "/")[:len(t.metadata.PartitionColumns)] {
		_, escaped, _ := strings.Cut(folder, "=")
		value, err := url.PathUnescape(escaped)
		if err != nil {
			value = escaped
		}
		add.Partition[t.metadata.PartitionColumns[i]] = &value
		if folder == files.PartitionFolder(strings.TrimSuffix(folder, "="+escaped), "") {
			add.Partition[t.metadata.PartitionColumns[i]] = nil
		}
	}
	summary, err := parquet.Summarize(t.Ctx, &format.File{Entry: store.Entry{Path: location, Size: f.Size}, FS: t.log.fs})
	if err == nil {
		add.Stats = statsText(summary, 32)
	}
	return add, err
}

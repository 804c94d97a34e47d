package catalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/sparkerr"
)

// maxBuckets is the default of spark.sql.sources.bucketing.maxBuckets.
const maxBuckets = 100_000

// setLayout checks a layout, and gives it to t with the columns spelled as t has them.
func (c Action) setLayout(t *tableEntry, layout plan.Layout) (err error) {
	switch bucketed := len(layout.BucketBy) > 0; {
	case bucketed && (layout.Buckets < 1 || layout.Buckets > maxBuckets):
		return sparkerr.New("INVALID_BUCKET_COUNT",
			"The number of buckets must be between 1 and %d, but is %d.", maxBuckets, layout.Buckets)
	case len(layout.ClusterBy) > 0 && bucketed:
		return sparkerr.New("SPECIFY_CLUSTER_BY_WITH_BUCKETING_IS_NOT_ALLOWED", "A table cannot have both clusters and buckets.")
	case len(layout.ClusterBy) > 0 && len(t.partitionBy) > 0:
		return sparkerr.New("SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED", "A table cannot have both clusters and partitions.")
	}
	resolve := func(names []string) (columns []string) {
		for _, name := range names {
			switch i := c.conf.FieldIndex(t.schema.Fields, name); {
			case i < 0:
				err = sparkerr.New("COLUMN_NOT_DEFINED_IN_TABLE", "The table %s has no column `%s` to lay its rows out by.", t.name, name)
			case slices.Contains(columns, t.schema.Fields[i].Name):
				err = sparkerr.New("COLUMN_ALREADY_EXISTS", "The column `%s` is listed twice.", name)
			case slices.Contains(t.partitionBy, t.schema.Fields[i].Name):
				err = sparkerr.New("_LEGACY_ERROR_TEMP_1166", "The partition column `%s` cannot also choose or sort buckets.", name)
			default:
				columns = append(columns, t.schema.Fields[i].Name)
			}
		}
		return columns
	}
	t.Layout = plan.Layout{Buckets: layout.Buckets, BucketBy: resolve(layout.BucketBy),
		SortBy: resolve(layout.SortBy), ClusterBy: resolve(layout.ClusterBy)}
	return err
}

func (c Action) sameBuckets(a, b plan.Layout) bool {
	return a.Buckets == b.Buckets && slices.EqualFunc(a.BucketBy, b.BucketBy, c.conf.SameName) &&
		slices.EqualFunc(a.SortBy, b.SortBy, c.conf.SameName)
}

// inBuckets orders rows for t's files, and adds the bucket that Spark would put each in.
func (t *tableEntry) inBuckets(rows plan.Relation) plan.Relation {
	if len(t.SortBy) > 0 {
		sort := &plan.Sort{Unary: build.Over(rows)}
		for _, name := range t.SortBy {
			sort.Orders = append(sort.Orders, build.Ascending(build.Column(name)))
		}
		rows = sort
	}
	hash := build.Call("hash")
	for _, name := range t.BucketBy {
		hash.Args = append(hash.Args, build.Column(name))
	}
	bucket := build.Call("pmod", hash, build.Int(int32(t.Buckets)))
	return &plan.Project{Unary: build.Over(rows), Exprs: []plan.Expr{&plan.Star{}, bucket}}
}

// bucketDetails returns the rows that DESCRIBE EXTENDED has for t's buckets.
func (t *tableEntry) bucketDetails() [][2]string {
	if t.Buckets == 0 {
		return nil
	}
	list := func(names []string) string {
		return strings.ReplaceAll("[`"+strings.Join(names, "`, `")+"`]", "[``]", "[]")
	}
	return [][2]string{{"Num Buckets", strconv.Itoa(t.Buckets)}, {"Bucket Columns", list(t.BucketBy)}, {"Sort Columns", list(t.SortBy)}}
}

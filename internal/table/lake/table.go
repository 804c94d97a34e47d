package lake

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// File is a file of rows. Its Partition has a value for each of the table's Constants.
type File struct {
	format.File
	// HasDeletes says that some of its rows may not belong to the table.
	HasDeletes bool
	// Record is the format's own.
	Record any
}

// Snapshot is the part of a [Table] that depends on its format.
type Snapshot interface {
	// DataFiles does no I/O, and always returns the same slice.
	DataFiles() ([]*File, error)
	// RowCounts has each file's, with any deleted rows. A count is negative if it is not known.
	RowCounts(ctx context.Context, env table.Env, files []*File) ([]int64, error)
	// Bounds returns what is known of a stored column in each file.
	Bounds(ctx context.Context, env table.Env, files []*File, column types.Field) ([]table.Bounds, error)
	// Selections returns the rows of each file that belong to the table.
	Selections(ctx context.Context, env table.Env, files []*File) ([]files.Selection, error)
	// Keys returns a file's partition as in a [Part], or nil if the table is now partitioned in another way.
	Keys(f *File) []any
	// Current returns the table's latest version.
	Current(ctx context.Context, env table.Env) (*Table, error)
}

// Info describes one version of a table.
type Info struct {
	Format Format
	// Kind is the format's name. Location and Options begin a transaction.
	Kind, Location string
	Options        map[string]string
	// URI is that of the table's folder.
	URI string
	// ID is the same for all versions of the table, and Name is for this one.
	ID, Name string
	// Fixed marks what is not the table as it is now: an older version, or a change feed.
	Fixed bool

	// Stored is as in [Rules]. ByID and Defaults are as in a [format.Input].
	Columns, Stored *types.Struct
	ByID            bool
	Defaults        map[int32]any
	// Constants names the columns that have one value in each file.
	// For those that are also Sparse, null means that the file has the column.
	Constants, Sparse []string
	plan.Design
}

// Table is a version of a table, or some of its rows.
type Table struct {
	Info
	Snapshot
	reader format.Reader
	// part, if set, replaces the snapshot's files and their deletes.
	part *part
	// addresses, if set, gives each file the address of its first row.
	addresses map[*File]int64
}

type part struct {
	files      []*File
	selections []files.Selection
}

// NewTable does no I/O.
func NewTable(ctx context.Context, env table.Env, info Info, snapshot Snapshot) (*Table, error) {
	in := &format.Input{Schema: Nullable(info.Stored), Options: info.Options, ByID: info.ByID, Defaults: info.Defaults}
	reader, err := parquet.Open(ctx, env, in)
	return &Table{Info: info, Snapshot: snapshot, reader: reader}, err
}

// withColumns returns the same rows under another schema.
func (t *Table) withColumns(ctx context.Context, env table.Env, columns, stored *types.Struct) (*Table, error) {
	info := t.Info
	info.Columns, info.Stored = columns, stored
	return NewTable(ctx, env, info, t.Snapshot)
}

// only returns a table of some rows of some files.
func (t *Table) only(chosen []*File, selections []files.Selection) *Table {
	some := *t
	some.part = &part{chosen, selections}
	return &some
}

func (t *Table) String() string        { return t.Kind + " " + t.Name }
func (t *Table) Schema() *types.Struct { return t.Columns }

// FollowsAllWrites marks a [table.Live].
func (*Table) FollowsAllWrites() {}

func (t *Table) Version() string {
	if t.part != nil || t.addresses != nil {
		// No cache may take it for the whole table, or for another part.
		return rand.Text()
	}
	return t.ID + " " + t.Name
}

func (t *Table) Metadata() *types.Struct {
	if t.addresses != nil {
		return files.AddressType
	}
	return t.over(nil).Table().Metadata()
}

func (t *Table) PartitionColumns() []string {
	return slices.DeleteFunc(slices.Clone(t.Constants), func(name string) bool { return slices.Contains(t.Sparse, name) })
}

func (t *Table) ReadsFields(column int) bool {
	return column < len(t.Columns.Fields) && t.Defaults == nil
}

func (t *Table) all() ([]*File, error) {
	if t.part != nil {
		return t.part.files, nil
	}
	return t.DataFiles()
}

func (t *Table) Files() []table.File {
	all, _ := t.all() // a scan reports the error
	listed := make([]table.File, len(all))
	for i, f := range all {
		listed[i] = table.File{URI: f.FS.URI(f.Path), Size: f.Size}
	}
	return listed
}

// Latest keeps the columns, since a frame has been built on them.
func (t *Table) Latest(ctx context.Context, env table.Env) (table.Table, error) {
	if t.Fixed {
		return t, nil
	}
	latest, err := t.Current(ctx, env)
	switch {
	case err != nil:
		return nil, err
	case latest.Version() == t.Version():
		return t, nil
	case !holdsAll(latest.Stored, t.Stored) || !holdsAll(latest.Columns, t.Columns):
		return nil, sparkerr.New(t.condition("DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS",
			"INCOMPATIBLE_TABLE_CHANGE_AFTER_ANALYSIS.COLUMNS_MISMATCH"),
			"The columns of %s were %s when the frame was made, and are now %s. Read the table again.", t, t.Columns, latest.Columns)
	}
	return latest.withColumns(ctx, env, t.Columns, t.Stored)
}

func (i *Info) isDelta() bool { return i.Kind == "delta" }

// condition returns Delta's own name for an error, or else Spark's.
func (i *Info) condition(delta, spark sparkerr.Condition) sparkerr.Condition {
	if i.isDelta() {
		return delta
	}
	return spark
}

// over describes some of the files to the package that scans them.
func (t *Table) over(chosen []*File) files.Chosen {
	c := files.Chosen{Reader: t.reader, Files: make([]*format.File, len(chosen)), Partition: make([]int, len(t.Columns.Fields))}
	for i, f := range chosen {
		c.Files[i] = &f.File
	}
	for i, f := range t.Columns.Fields {
		c.Partition[i] = slices.Index(t.Constants, f.Name)
		if slices.Contains(t.Sparse, f.Name) {
			if c.Overrides == nil {
				c.Overrides = map[int]int{}
			}
			c.Overrides[i], c.Partition[i] = c.Partition[i], -1
		}
	}
	return c
}

func (t *Table) Stats(ctx context.Context, columns []int) table.Stats {
	all, err := t.all()
	if err != nil || t.Sparse != nil {
		return table.UnknownStats(columns)
	}
	return t.over(all).Table().Stats(ctx, columns)
}

func (t *Table) Scan(ctx context.Context, env table.Env, request table.Request) (table.Rows, error) {
	chosen, selections, err := t.choose(ctx, env, request)
	if err != nil {
		return table.Rows{}, err
	}
	c := t.over(chosen)
	if slices.ContainsFunc(selections, func(s files.Selection) bool { return s.Rows != nil }) {
		c.Selections, request.Limit = selections, 0
	}
	if t.addresses != nil {
		c.Addresses = make([]any, len(chosen))
		for i, f := range chosen {
			c.Addresses[i] = t.addresses[f]
		}
	}
	request.PartitionFilter = nil
	return c.Table().Scan(ctx, env, request)
}

// choose returns the files that a scan reads, and the rows of each.
func (t *Table) choose(ctx context.Context, env table.Env, request table.Request) (chosen []*File, _ []files.Selection, err error) {
	if t.part != nil {
		return t.part.files, t.part.selections, nil
	}
	if chosen, err = t.DataFiles(); err != nil {
		return nil, nil, err
	}
	if chosen, err = t.mayMatch(ctx, env, chosen, request); err != nil {
		return nil, nil, err
	}
	if request.Limit > 0 {
		if chosen, err = t.enough(ctx, env, chosen, request.Limit); err != nil {
			return nil, nil, err
		}
	}
	if !t.Fixed {
		ReadsOf(ctx, env, t.ID).add(t, request, chosen)
	}
	if env.PlanOnly || !slices.ContainsFunc(chosen, func(f *File) bool { return f.HasDeletes }) {
		return chosen, nil, nil
	}
	selections, err := t.Selections(ctx, env, chosen)
	return chosen, selections, err
}

// mayMatch leaves out the files whose partition values or statistics show that they have no wanted row.
func (t *Table) mayMatch(ctx context.Context, env table.Env, chosen []*File, request table.Request) ([]*File, error) {
	if request.PartitionFilter != nil {
		kept, err := t.over(chosen).Table().Prune(ctx, env, request.PartitionFilter)
		if err != nil {
			return nil, err
		}
		chosen = pick(chosen, kept)
	}
	for _, p := range request.Where {
		if slices.Contains(t.Constants, t.Columns.Fields[p.Column].Name) {
			continue
		}
		bounds, err := t.Bounds(ctx, env, chosen, t.Stored.Fields[p.Column])
		if err != nil {
			return nil, err
		}
		var kept []*File
		for i, b := range bounds {
			if p.MayMatch(b) {
				kept = append(kept, chosen[i])
			}
		}
		chosen = kept
	}
	return chosen, nil
}

// enough returns as many of the first files as are sure to have so many rows.
func (t *Table) enough(ctx context.Context, env table.Env, all []*File, rows int64) ([]*File, error) {
	counts, err := t.RowCounts(ctx, env, all)
	for i, count := range counts {
		if !all[i].HasDeletes {
			rows -= max(0, count)
		}
		if rows <= 0 {
			return all[:i+1], err
		}
	}
	return all, err
}

func pick[T any](all []T, indexes []int) []T {
	picked := make([]T, len(indexes))
	for i, index := range indexes {
		picked[i] = all[index]
	}
	return picked
}

// ParseMoment returns the timestamp of a time travel in milliseconds since 1970.
func ParseMoment(env table.Env, text string) (millis int64, _ error) {
	micros, ok := datetime.ParseTimestamp(text, env.Conf.Zone)
	if !ok {
		return 0, sparkerr.New("DELTA_TIMESTAMP_INVALID", "The provided timestamp ('%s') cannot be converted to a valid timestamp.", text)
	}
	return time.UnixMicro(micros).UnixMilli(), nil
}

package files

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/types"
)

// Table joins the columns of a format's reader to those of partition folders.
type Table struct {
	format string
	reader format.Reader
	files  []*format.File
	fields *types.Struct
	// partition gives each column's index in a file's partition, or -1 if it is the reader's column of the same index.
	partition []int
	// chosen is what a table format adds.
	chosen Chosen
	// read and conf are what the table was opened with.
	read *plan.Read
	conf *conf.Query
}

func (t *Table) Schema() *types.Struct { return t.fields }

func (t *Table) String() string {
	switch len(t.files) {
	case 0:
		return t.format + " (no files)"
	case 1:
		return t.format + " " + t.files[0].Path
	}
	return fmt.Sprintf("%s %s (%d files)", t.format, t.files[0].Path, len(t.files))
}

func (t *Table) PartitionColumns() (names []string) {
	for i, p := range t.partition {
		if p >= 0 {
			names = append(names, t.fields.Fields[i].Name)
		}
	}
	return names
}

func (t *Table) Files() []table.File {
	depth := len(t.PartitionColumns())
	files := make([]table.File, len(t.files))
	for i, f := range t.files {
		folders := strings.Split(path.Dir(f.Path), "/")
		files[i] = table.File{URI: f.FS.URI(f.Path), Size: f.Size, Partition: strings.Join(folders[max(0, len(folders)-depth):], "/")}
	}
	return files
}

// Version is a digest of the files' paths, sizes and times.
func (t *Table) Version() string {
	h := sha256.New()
	for _, f := range t.files {
		fmt.Fprintln(h, len(f.Path), f.Path, f.Size, f.Modified.UnixNano())
	}
	return t.String() + string(h.Sum(nil))
}

func (t *Table) Latest(ctx context.Context, env table.Env) (table.Table, error) {
	again := &plan.Read{Node: t.read.Node, Format: t.read.Format, Paths: t.read.Paths, Options: t.read.Options,
		Schema: t.read.Schema, PartitionBy: t.read.PartitionBy, Detect: t.read.Detect}
	// As in Spark, the frame keeps its columns; but those of CSV would then be matched by position.
	if !again.Detect && again.Schema == nil && t.format != "csv" {
		again.Schema = t.fields
	}
	env.Lookups = nil
	return Provider{}.Open(ctx, env, again)
}

// maxStatsFiles keeps the reading of statistics from costing more than it saves.
const maxStatsFiles = 256

func (t *Table) Stats(ctx context.Context, columns []int) table.Stats {
	stats := table.UnknownStats(columns)
	reader, ok := t.reader.(format.StatsReader)
	notInFiles := func(column int) bool { return column >= len(t.partition) || t.partition[column] >= 0 }
	if ok && len(t.files) <= maxStatsFiles && !format.AnyRemote(t.files) && !slices.ContainsFunc(columns, notInFiles) {
		stats = reader.Stats(ctx, withRows(t.files), columns)
	}
	stats.Bytes = 0
	for _, f := range t.files {
		stats.Bytes += f.Size
	}
	return stats
}

// IsStale reports whether a file has changed or gone since it was listed. Of many remote ones, it asks about a few.
func (t *Table) IsStale(ctx context.Context) bool {
	const mostRequests = 4
	step := 1
	if format.AnyRemote(t.files) {
		step = (len(t.files) + mostRequests - 1) / mostRequests
	}
	for i := 0; i < len(t.files); i += step {
		f := t.files[i]
		now, err := f.FS.Stat(ctx, f.Path)
		if errors.Is(err, fs.ErrNotExist) || err == nil && (now.Size != f.Size || now.Version != f.Version ||
			f.Version == "" && !now.Modified.Equal(f.Modified)) {
			return true
		}
	}
	return false
}

package lake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/google/uuid"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/kernel/cast"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/files"
	"github.com/iskra-data/iskra/internal/vector"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// ChangeType is the column of a change feed that says what happened to a row.
const ChangeType = "_change_type"

// Change is a transaction, and the files that have been written for it.
type Change struct {
	Job
	Txn
	Pending Commit
	kind    Info
	options format.Options
	// rules is set by the first write of rows, after any change of schema.
	rules     *Rules
	published []string
}

// Change runs a transaction. It commits if change has named an Operation.
func (j Job) Change(f Format, location string, options map[string]string, change func(*Change) error) (err error) {
	if j.Env, err = files.WithStoreOptions(j.Env, options); err != nil {
		return err
	}
	txn, err := f.Begin(j, location, options)
	if errors.Is(err, ErrApplied) {
		return nil
	} else if err != nil {
		return err
	}
	c := &Change{Job: j, Txn: txn, options: options,
		Pending: Commit{Parameters: map[string]string{}, Metrics: map[string]int64{}, Generated: map[int]bool{}}}
	if f.Accepts("delta") {
		c.kind.Kind = "delta"
	}
	if err = change(c); err == nil && c.Pending.Operation != "" {
		c.Pending.Reads = new(Reads)
		if base := c.Base(); base != nil {
			c.Pending.Reads = ReadsOf(j.Ctx, j.Env, base.ID)
		}
		if err = j.Ctx.Err(); err == nil {
			err = c.Commit(&c.Pending)
		}
	}
	if err != nil && !errors.Is(err, ErrUncertain) && c.published != nil {
		// No version has these files, so any that stay do no harm.
		_ = c.rules.FS.Remove(context.WithoutCancel(j.Ctx), c.rules.Root, c.published)
	}
	return err
}

func (c *Change) loadRules() (err error) {
	c.rules, err = c.Rules()
	return err
}

// add writes rows that have the table's columns.
func (c *Change) add(rows plan.Relation) (count int64, err error) {
	parts, err := c.writeParts(rows, c.rules.DataDir, c.rules.Stored.Fields)
	c.Pending.Added = append(c.Pending.Added, parts...)
	for _, p := range parts {
		count += p.Rows
	}
	return count, c.blameCheck(err)
}

// record writes rows of the change feed: the table's columns, and then the ChangeType.
func (c *Change) record(rows plan.Relation) error {
	fields := append(slices.Clip(c.rules.Stored.Fields), types.Field{Name: ChangeType, Type: types.String, Nullable: true})
	parts, err := c.writeParts(rows, c.rules.FeedDir, fields)
	c.Pending.Feed = append(c.Pending.Feed, parts...)
	return err
}

func (c *Change) writeParts(rows plan.Relation, dir string, fields []types.Field) (parts []Part, err error) {
	stage, done, err := c.rules.FS.Stage(c.Ctx, c.rules.Root, true, c.Env.TempDir)
	if err != nil {
		return nil, WriteFailed(c.rules.Root, err)
	}
	defer done()
	var written []format.Written
	var job *format.WriteJob
	var w format.Writer
	err = c.Output(rows, func(out table.Output) (err error) {
		if job, w, err = c.writeJob(out, fields); err != nil {
			return err
		}
		if job.Dir, err = os.MkdirTemp(stage, "rows"); err == nil {
			written, err = w.Write(c.Ctx, job)
		}
		return err
	})
	if err != nil {
		return nil, WriteFailed(c.rules.Root, err)
	}
	parts = make([]Part, len(written))
	for i, f := range written {
		folder := dir
		for k, key := range c.rules.Keys {
			parts[i].Keys = job.Keys[f.Group]
			folder = store.Join(folder, key.folder(parts[i].Keys[k]))
		}
		parts[i].Path = store.Join(folder, fmt.Sprintf("part-%05d-%s-c000%s", i, uuid.NewString(), w.Suffix()))
		c.published = append(c.published, parts[i].Path)
	}
	env := c.Env
	if c.rules.FS.Remote() {
		env.Threads = store.Requests
	}
	err = table.InParallel(c.Ctx, env, len(parts), func(ctx context.Context) func(int) error {
		return func(i int) error { return c.publish(ctx, written[i].Path, &parts[i]) }
	})
	if err != nil {
		return nil, WriteFailed(c.rules.Root, err)
	}
	parts = slices.DeleteFunc(parts, func(p Part) bool { return p.Rows == 0 })
	for _, p := range parts {
		engine.UsageOf(c.Ctx).Wrote(p.Rows, p.Path)
	}
	return parts, nil
}

var notPlain = regexp.MustCompile(`[^\w.-]`)

// folder is only for people to read, so it can be cut to fit a file system's names. It has no character that
// a log would escape: delta-rs loses track of such a file, and then has its rows twice.
func (k Key) folder(value any) string {
	plain := func(text string) string {
		text = notPlain.ReplaceAllString(text, "_")
		return text[:min(len(text), 64)]
	}
	text := "__HIVE_DEFAULT_PARTITION__"
	if value != nil {
		text = cmp.Or(cast.Style{}.Text(k.Type, value), "_")
	}
	return plain(k.Name) + "=" + plain(text)
}

func (c *Change) publish(ctx context.Context, local string, p *Part) error {
	entry, err := store.Local{}.Stat(ctx, local)
	if err != nil {
		return err
	}
	p.Size = entry.Size
	if p.Summary, err = parquet.Summarize(ctx, &format.File{Entry: entry, FS: store.Local{}}); err != nil || p.Rows == 0 {
		return err
	}
	// No other file has its name. For an object store, to make sure of that takes requests and rights.
	return c.rules.FS.Publish(ctx, local, p.Path, c.rules.FS.Remote())
}

// writeJob gives rows the names that files have, and adds their keys.
func (c *Change) writeJob(out table.Output, fields []types.Field) (*format.WriteJob, format.Writer, error) {
	write := &plan.Write{Options: map[string]string{"compression": c.rules.Compression, "timezone": "UTC"}}
	maps.Copy(write.Options, c.options)
	var items []ducksql.Expr
	out.Schema = new(types.Struct)
	for i, f := range fields {
		if !slices.Contains(c.rules.Omitted, i) {
			items, out.Schema.Fields = append(items, ducksql.Column(i)), append(out.Schema.Fields, f)
		}
	}
	for i, key := range c.rules.Keys {
		name := "_iskra_key_" + strconv.Itoa(i)
		items, write.PartitionBy = append(items, key.expr()), append(write.PartitionBy, name)
		out.Schema.Fields = append(out.Schema.Fields, types.Field{Name: name, Type: key.Type, Nullable: true})
	}
	out.Query = Selecting(&ducksql.Derived{Query: out.Query}, items)
	if out.Partitioned != nil {
		out.Partitioned = Selecting(&ducksql.Derived{Query: out.Partitioned}, append(items, ducksql.Column(len(fields))))
	}
	job, err := files.NewWriteJob(c.Env, write, write.Options, out)
	if err != nil {
		return nil, nil, err
	}
	job.Keys, job.FieldIDs, job.FileBytes = [][]any{}, c.rules.FieldIDs, c.rules.FileBytes
	w, err := parquet.Create(c.Env, job.Schema, write.Options)
	return job, w, err
}

// Selecting returns a query whose columns are Column(0), Column(1) and so on.
func Selecting(from ducksql.From, items []ducksql.Expr) *ducksql.Select {
	q := &ducksql.Select{From: from}
	for i, item := range items {
		q.Items = append(q.Items, ducksql.Item{Expr: item, As: ducksql.Column(i)})
	}
	return q
}

func (k Key) expr() ducksql.Expr {
	var e ducksql.Expr = ducksql.Column(k.Path[0])
	for _, field := range k.Path[1:] {
		e = ducksql.Field(e, field)
	}
	if k.EmptyIsNull {
		return ducksql.When(ducksql.T("$1 <> ''", e), e)
	} else if k.Transform == nil {
		return e
	}
	run := func(args []*vector.Vector, out *vector.Vector) error {
		out.InheritNulls(args[0])
		for row := range args[0].Present() {
			out.Set(row, k.Transform(args[0].Get(row)))
		}
		return nil
	}
	return &ducksql.Kernel{KernelFunc: &ducksql.KernelFunc{Name: "partition_key", Run: run, Result: k.Type}, Args: []ducksql.Expr{e}}
}

// Claim creates the file that makes a commit, and reports whether it did so before any other writer. stage is from the store's Stage.
func Claim(ctx context.Context, to store.FS, stage, path string, data []byte) (won bool, _ error) {
	failed := store.WriteFile(ctx, to, stage, path, data, false)
	if failed == nil {
		return true, nil
	}
	// Only the answer may have been lost.
	theirs, err := store.ReadFile(context.WithoutCancel(ctx), to, path)
	switch {
	case err != nil && to.Remote() && !errors.Is(failed, sparkerr.NotSupported):
		return false, fmt.Errorf("%w as %s: %s", ErrUncertain, path, failed.Error())
	case err != nil && !errors.Is(failed, fs.ErrExist):
		return false, failed
	}
	return err == nil && slices.Equal(theirs, data), nil
}

// WriteFailed returns err as an error that names the table.
func WriteFailed(location string, err error) error {
	if _, known := errors.AsType[*sparkerr.Error](err); known || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return sparkerr.New("TASK_WRITE_FAILED", "Cannot write %s: %w.", location, err)
}

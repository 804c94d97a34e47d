package files

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// Open lists the files that read names, and finds their schema.
func (Provider) Open(ctx context.Context, env table.Env, read *plan.Read) (table.Table, error) {
	if err := formats.CheckReadOptions(read); err != nil {
		return nil, err
	}
	env, err := WithStoreOptions(env, read.Options)
	if err != nil {
		return nil, err
	}
	var kind *format.Format
	if read.Format != "" || !read.Detect {
		if kind, err = formats.Named(formats.NameOrDefault(env, read.Format)); err != nil {
			return nil, err
		}
	}
	listing, err := list(ctx, env, read)
	if err != nil {
		return nil, err
	}
	env.Lookups = nil
	files, partitions, err := FindPartitions(env, read, listing.found)
	if err != nil {
		return nil, err
	}
	in := &format.Input{Files: withRows(files), Summaries: listing.summaries,
		Options: read.Options, Detect: read.Detect, Absent: read.Absent}
	if len(in.Files) == 0 {
		in.Files = files
	}
	inSubfolders := len(files) == 0 && slices.ContainsFunc(listing.found, func(f Listed) bool { return !f.excluded })
	hasSchema := kind != nil && (read.Schema != nil || kind.Name == "parquet" && len(in.Summaries) > 0)
	if inSubfolders || len(files) == 0 && !hasSchema {
		hint := "Give a schema to read it as an empty table."
		if inSubfolders {
			hint = "Set the option recursiveFileLookup to read those in its folders."
		}
		return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA", "There are no files to read in %s. %s",
			secret.Hide(strings.Join(read.Locations(), ", ")), hint)
	}
	if kind == nil {
		if kind, err = formats.Detect(ctx, in.Files); err != nil {
			return nil, err
		}
	}
	if read.Schema != nil {
		in.Schema = WithoutColumns(env, read.Schema, partitions)
	}
	r, err := openWithTypes(ctx, format.ForFiles(env, files), kind, in)
	if err != nil {
		return nil, err
	}
	fields := slices.Clone(r.FileSchema().Fields)
	t := &Table{format: kind.Name, reader: r, files: files, read: read, conf: env.Conf, partition: slices.Repeat([]int{-1}, len(fields))}
	for i, p := range partitions {
		if j := env.Conf.FieldIndex(r.FileSchema().Fields, p.Name); j >= 0 {
			fields[j], t.partition[j] = p, i
		} else {
			fields, t.partition = append(fields, p), append(t.partition, i)
		}
	}
	t.fields = r.FileSchema()
	if len(partitions) > 0 {
		t.fields = types.StructOf(fields...)
	}
	return t, format.CheckUniqueNames(env, fields)
}

// WithoutColumns returns the part of a schema that the files hold, in which everything can be null.
func WithoutColumns(env table.Env, schema *types.Struct, partitions []types.Field) *types.Struct {
	fields := slices.Clone(coerce.AsNullable(schema).(*types.Struct).Fields)
	return types.StructOf(slices.DeleteFunc(fields, func(f types.Field) bool { return env.Conf.FieldIndex(partitions, f.Name) >= 0 })...)
}

// withRows leaves out the files of no bytes, which are valid in no format that has a header or a footer.
func withRows(files []*format.File) []*format.File {
	empty := func(f *format.File) bool { return f.Size == 0 }
	if !slices.ContainsFunc(files, empty) {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), empty)
}

// openWithTypes opens the files once more if they do not have the types of the option columnTypes. CSV takes those in at once.
func openWithTypes(ctx context.Context, env table.Env, kind *format.Format, in *format.Input) (format.Reader, error) {
	r, err := kind.Open(ctx, env, in)
	if err != nil {
		return nil, err
	}
	schema, differs := types.StructOf(slices.Clone(r.FileSchema().Fields)...), false
	given, err := in.GivenTypes(env.Conf.Names, schema)
	for i, t := range given {
		schema.Fields[i].Type, differs = t, differs || !types.Equal(schema.Fields[i].Type, t)
	}
	if !differs {
		return r, err
	}
	in.Schema = schema
	return kind.Open(ctx, env, in)
}

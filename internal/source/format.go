package source

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/sql/coerce"
	"github.com/iskra-data/iskra/internal/sql/ducksql"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
	"github.com/iskra-data/iskra/types"
)

// format is a kind of file. Listing, partition folders and committing are done for it.
type format struct {
	name       string
	extensions []string
	open       func(ctx context.Context, env Env, in *input) (reader, error)
	create     func(env Env, schema *types.Struct, options options) (writer, error)
}

var formats = []format{
	{"parquet", []string{".parquet", ".parq", ".pq"}, openParquet, createParquet},
	{"csv", []string{".csv", ".tsv", ".tab", ".psv"}, openCSV, createCSV},
	{"json", []string{".json", ".jsonl", ".ndjson", ".geojson"}, openJSON, createJSON},
	{"avro", []string{".avro"}, openAvro, createAvro},
	{"text", []string{".txt", ".text", ".log"}, openText, createText},
}

// input is what a format is asked to read.
type input struct {
	files []*file
	// summaries are Parquet's files that have only a schema.
	summaries []*file
	options   options
	// schema is nil where the format is to find it. Then there is at least one file or summary.
	schema *types.Struct
	detect bool
}

// reader reads the files of one table.
type reader interface {
	schema() *types.Struct
	// scan reads columns of some of the table's files, at least one, as Column(0), Column(1) and so on.
	// Parquet also has the column rowIndex. With numbered, a further int column says from which of files a row comes.
	scan(ctx context.Context, env Env, files []*file, columns []int, numbered bool) (ducksql.From, error)
}

// file is one of a table's files.
type file struct {
	store.Entry
	fs store.FS
	// partition has a value for each partition column.
	partition []any
	// head keeps what the format has read from the file's header or footer.
	head plan.Pin
}

// failed returns err as an error that names the file.
func (f *file) failed(err error) error {
	var known *sparkerr.Error
	switch {
	case err == nil, errors.As(err, &known), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return err
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, store.ErrChanged):
		return sparkerr.New("FAILED_READ_FILE.FILE_NOT_EXIST",
			"%s has changed or gone since it was listed. Read the path again to see what it holds now.", f.Path)
	}
	return sparkerr.New("FAILED_READ_FILE.NO_HINT", "Cannot read %s: %w.", f.Path, err)
}

func formatNamed(name string) (*format, error) {
	for i, f := range formats {
		if strings.EqualFold(f.name, name) {
			return &formats[i], nil
		}
	}
	switch strings.ToLower(name) {
	case "orc", "xml", "jdbc", "binaryfile", "delta", "iceberg", "hive", "kafka":
		return nil, sparkerr.Unsupported("the format %s", name)
	}
	return nil, sparkerr.New("DATA_SOURCE_NOT_FOUND", "There is no format named %q.", name)
}

// extension returns the lower-case extension of a file's name, before that of any compression.
func extension(name string) string {
	if codecOf(name) != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return strings.ToLower(path.Ext(name))
}

// formatOf returns the format that a file's name shows, or nil.
func formatOf(name string) *format {
	for i, f := range formats {
		for _, e := range f.extensions {
			if e == extension(name) {
				return &formats[i]
			}
		}
	}
	return nil
}

// foldName returns the form in which equal names are the same.
func foldName(env Env, name string) string {
	if env.Conf.CaseSensitive {
		return name
	}
	return strings.ToLower(name)
}

// fieldIndex returns the index of the field with this name, or -1.
func fieldIndex(env Env, fields []types.Field, name string) int {
	for i, f := range fields {
		if f.Name == name || !env.Conf.CaseSensitive && strings.EqualFold(f.Name, name) {
			return i
		}
	}
	return -1
}

func checkUniqueNames(env Env, fields []types.Field) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		name := foldName(env, f.Name)
		if seen[name] {
			return sparkerr.New("COLUMN_ALREADY_EXISTS", "Files cannot hold two columns named `%s`. Rename one of them.", f.Name)
		}
		seen[name] = true
	}
	return nil
}

// checkNestedNames is checkUniqueNames for every struct within t.
func checkNestedNames(env Env, t types.Type) (err error) {
	coerce.Contains(t, func(t types.Type) bool {
		if s, ok := t.(*types.Struct); ok {
			err = checkUniqueNames(env, s.Fields)
		}
		return err != nil
	})
	return err
}

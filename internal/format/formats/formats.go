// Package formats is the one list of file formats. To add a format, write its package and add a line to All.
package formats

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/avro"
	csvformat "github.com/iskra-data/iskra/internal/format/csv"
	jsonformat "github.com/iskra-data/iskra/internal/format/json"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/format/text"
	xmlformat "github.com/iskra-data/iskra/internal/format/xml"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// All lists the formats that iskra reads and writes.
var All = []format.Format{
	{Name: "parquet", Extensions: []string{".parquet", ".parq", ".pq"}, Open: parquet.Open, Create: parquet.Create},
	{Name: "csv", Extensions: []string{".csv", ".tsv", ".tab", ".psv"}, Open: csvformat.Open, Create: csvformat.Create},
	{Name: "json", Extensions: []string{".json", ".jsonl", ".ndjson", ".geojson"}, Open: jsonformat.Open, Create: jsonformat.Create},
	{Name: "xml", Extensions: []string{".xml"}, Open: xmlformat.Open, Create: xmlformat.Create},
	{Name: "avro", Extensions: []string{".avro"}, Open: avro.Open, Create: avro.Create},
	{Name: "text", Extensions: []string{".txt", ".text", ".log"}, Open: text.Open, Create: text.Create},
}

// Register adds a format. Only a package's init function may call it.
func Register(f format.Format) { All = append(All, f) }

// optional has the package that brings each of the formats that a program may lack.
var optional = map[string]string{"iceberg": "iceberg", "excel": "excel", "xlsx": "excel"}

// sparkXML is the name of the package that Spark took the format from.
const sparkXML = "com.databricks.spark.xml"

// unsupportedFiles and unsupportedOthers list the other formats that Spark programs name.
var (
	unsupportedFiles  = []string{"orc", "binaryfile", "xls", "xlsb", "ods"}
	unsupportedOthers = []string{"jdbc", "delta", "hive", "kafka"}
)

// IsFileFormat reports whether Spark takes name.`path` in SQL for files, even if iskra cannot read them.
func IsFileFormat(name string) bool {
	_, err := Named(name)
	return err == nil || slices.Contains(unsupportedFiles, strings.ToLower(name))
}

// Named returns the format with this name, in any letter case.
func Named(name string) (*format.Format, error) {
	for i, f := range All {
		if strings.EqualFold(f.Name, name) || f.Name == optional[strings.ToLower(name)] || f.Name == "xml" && name == sparkXML {
			return &All[i], nil
		}
	}
	if pkg := optional[strings.ToLower(name)]; pkg != "" {
		return nil, sparkerr.New(sparkerr.NotSupported,
			`To use the format %s, add this to the program: import _ "github.com/iskra-data/iskra/%s"`, name, pkg)
	}
	if slices.Contains(slices.Concat(unsupportedFiles, unsupportedOthers), strings.ToLower(name)) {
		return nil, sparkerr.Unsupported("the format %s", name)
	}
	return nil, sparkerr.New("DATA_SOURCE_NOT_FOUND", "There is no format named %q.", name)
}

// NameOrDefault returns the name of the format for a read or write that may have given none.
func NameOrDefault(env table.Env, name string) string {
	return cmp.Or(name, conf.DefaultFormat.In(env.Conf))
}

// ByExtension returns the format that a file's name shows, or nil.
func ByExtension(name string) *format.Format {
	for i, f := range All {
		for _, e := range f.Extensions {
			if e == format.Extension(name) {
				return &All[i]
			}
		}
	}
	return nil
}

// Detect goes by the names of the files, which must agree, and otherwise knows Parquet and Avro by their content.
func Detect(ctx context.Context, files []*format.File) (*format.Format, error) {
	kind := ByExtension(files[0].Path)
	for _, f := range files {
		if ByExtension(f.Path) != kind {
			return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA",
				"%s and %s are not of one format. Choose the files with a glob, or name the format.", files[0].Path, f.Path)
		}
	}
	if kind != nil {
		return kind, nil
	}
	if magic, err := files[0].ReadAt(ctx, 0, min(4, files[0].Size)); err != nil || string(magic) == parquet.Magic {
		return &All[0], err
	} else if string(magic) == avro.Magic {
		return Named("avro")
	}
	if _, err := Named(strings.TrimPrefix(format.Extension(files[0].Path), ".")); errors.Is(err, sparkerr.NotSupported) {
		return nil, err
	}
	return nil, sparkerr.New("UNABLE_TO_INFER_SCHEMA",
		"The name of %s does not show its format. Name the format to read it.", files[0].Path)
}

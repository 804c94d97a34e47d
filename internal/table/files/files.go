package files

import (
	"cmp"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/table"
)

// Files returns the URIs of the files that t reads.
func Files(t table.Table) []string {
	opened, ok := t.(*Table)
	if !ok {
		return nil
	}
	uris := make([]string, len(opened.files))
	for i, f := range opened.files {
		uris[i] = f.FS.URI(f.Path)
	}
	return uris
}

// Partitions returns the names of t's partition columns, and the folders that hold its files, such as a=1/b=x.
func Partitions(t table.Table) (columns, folders []string) {
	opened, ok := t.(*Table)
	if !ok {
		return nil, nil
	}
	for i, p := range opened.partition {
		if p >= 0 {
			columns = append(columns, opened.fields.Fields[i].Name)
		}
	}
	for _, f := range opened.files {
		parts := strings.Split(f.Path, "/")
		folders = append(folders, strings.Join(parts[max(0, len(parts)-1-len(columns)):len(parts)-1], "/"))
	}
	slices.Sort(folders)
	return columns, slices.Compact(folders)
}

// NewPartitions returns the folders in which after has a file that before lacks. Either may be nil.
func NewPartitions(before, after table.Table) []string {
	opened, ok := after.(*Table)
	if !ok {
		return nil
	}
	old := map[string]bool{}
	for _, uri := range Files(before) {
		old[uri] = true
	}
	added := &Table{fields: opened.fields, partition: opened.partition}
	for _, f := range opened.files {
		if !old[f.FS.URI(f.Path)] {
			added.files = append(added.files, f)
		}
	}
	_, folders := Partitions(added)
	return folders
}

// PartitionFolder returns the name of the folder for a partition column's value, as text. Null is "".
func PartitionFolder(column, value string) string {
	return string(appendEscaped(append(appendEscaped(nil, column), '='), cmp.Or(value, nullPartition)))
}

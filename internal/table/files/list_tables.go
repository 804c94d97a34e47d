package files

import (
	"context"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// TableMarkers has the names by which a folder shows that it holds a table format. Such a folder
// keeps the files of deleted and replaced rows, so its files are not its rows.
var TableMarkers = map[string]string{"_delta_log": "Delta Lake", ".hoodie": "Hudi", ".hoodie_partition_metadata": "Hudi"}

const IcebergMetadata = "metadata/*.metadata.json"

// tableAt returns the table format that a path belongs to the log of, and the table's folder.
func tableAt(path string) (format, dir string) {
	dir, name := store.Split(path)
	if parent, folder := store.Split(dir); folder == "metadata" && strings.Contains(name, ".metadata.json") {
		return "Iceberg", parent
	}
	return TableMarkers[name], dir
}

// TableFolders returns dir and the folders above it of whose table it could be a partition.
func TableFolders(dir string) []string {
	dirs := []string{dir}
	for parent, name := store.Split(dir); strings.Contains(name, "="); parent, name = store.Split(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

// refuseTableFormat returns an error if dir, which has these entries, holds or is part of a table.
func refuseTableFormat(ctx context.Context, files store.FS, dir string, entries []store.Entry) error {
	dirs := TableFolders(dir)
	// Iceberg keeps its data and its metadata side by side.
	if parent, name := store.Split(dirs[len(dirs)-1]); name == "data" {
		metadata := store.Join(parent, "metadata")
		if e, err := files.Stat(ctx, metadata); err == nil && e.Dir {
			logged, _ := files.List(ctx, metadata, func(store.Entry) bool { return false })
			entries = slices.Concat(entries, logged)
		}
	}
	for _, dir := range dirs {
		for marker := range TableMarkers {
			// One who may read only these files is denied the marker, whether or not it exists.
			if e, err := files.Stat(ctx, store.Join(dir, marker)); err == nil {
				entries = append(slices.Clip(entries), e)
			}
		}
	}
	for _, e := range entries {
		if format, dir := tableAt(e.Path); format != "" {
			return NotPlainFiles(format, dir)
		}
	}
	return ctx.Err()
}

func NotPlainFiles(format, dir string) error {
	advice := map[string]string{"Delta Lake": "; load its folder alone, in the format delta",
		"Iceberg": "; load its folder alone, in the format iceberg"}
	return sparkerr.Unsupported("reading the files of the %s table in %s, which also hold the rows that it has deleted or replaced%s",
		format, dir, advice[format])
}

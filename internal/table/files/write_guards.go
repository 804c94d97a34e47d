package files

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file refuses the writes that would delete more than was meant, or leave rows where no reader finds them.

func fileForFolder(path string) error {
	return sparkerr.New("PATH_ALREADY_EXISTS", "%s is a folder, and a single file does not replace one. "+
		"Name a file in it, or remove the folder first.", path)
}

// checkSingleName refuses a single file at a path that is written as a folder's.
func checkSingleName(write *plan.Write) error {
	if write.Single && strings.HasSuffix(write.Path, "/") {
		return fileForFolder(secret.Hide(write.Path))
	}
	return nil
}

// CheckNotPrecious refuses to overwrite a local path that is, or is above, the working or the home directory.
// An unset variable in a path such as "$OUT/." is enough to name one.
func CheckNotPrecious(path string, settings *conf.Query) error {
	target, missing := os.Stat(path)
	if missing == nil && target.IsDir() {
		work, _ := os.Getwd()
		home, _ := os.UserHomeDir()
		for _, precious := range [][2]string{{work, "working"}, {conf.WorkingDirectory.In(settings), "working"}, {home, "home"}} {
			if precious[0] != "" && holdsFolder(target, precious[0]) {
				return sparkerr.New("UNSUPPORTED_OVERWRITE.PATH", "To overwrite %s would delete the %s directory. "+
					"Write to a folder of its own.", path, precious[1])
			}
		}
	}
	return nil
}

// holdsFolder reports whether outer is dir, or a folder above it, with or without symbolic links followed.
func holdsFolder(outer fs.FileInfo, dir string) bool {
	resolved, _ := filepath.EvalSymlinks(dir)
	for _, dir := range []string{dir, cmp.Or(resolved, dir)} {
		for previous := ""; dir != previous; previous, dir = dir, filepath.Dir(dir) {
			if info, err := os.Stat(dir); err == nil && os.SameFile(outer, info) {
				return true
			}
		}
	}
	return false
}

// CheckLayout refuses to add files to a folder, which holds old, unless readers would find the old and the new.
func (t *target) CheckLayout(old []store.Entry) error {
	var other *store.Entry
	matched := false
	for i, e := range old {
		folders := strings.Split(e.Path, "/")
		if log := folders[0]; (log == sinkLogName || TableMarkers[log] != "") && (t.Dynamic || t.Mode == plan.Append) {
			return sparkerr.Unsupported("adding files to %s, whose readers go by the log %s", t.path, log)
		}
		if matched || e.Link || slices.ContainsFunc(folders, hidden) {
			continue
		}
		p := partitionOf(folders[:len(folders)-1])
		switch {
		case len(p.above) > 0 || p.names == nil && !holdsRows(e, t.kind):
		case sameColumns(p.names, t.partitionBy):
			matched = true
		case other == nil:
			other = &old[i]
		}
	}
	if matched || other == nil {
		return nil
	}
	folders := strings.Split(other.Path, "/")
	return sparkerr.New("CONFLICTING_PARTITION_COLUMN_NAMES", "%s is partitioned by %q, as its file %s shows, and the write by %q. "+
		"Give partitionBy the same columns, or replace the whole folder with an overwrite that is not dynamic.",
		t.path, partitionOf(folders[:len(folders)-1]).names, other.Path, t.partitionBy)
}

// partitionKey returns the form of a folder's path in which all spellings of a partition are the same.
// Writers differ in what they escape, and readers ignore the case of a column's name.
func (t *target) partitionKey(path string) string {
	folders := strings.Split(path, "/")
	for i, folder := range folders {
		if name, value, ok := strings.Cut(folder, "="); ok {
			folders[i] = PartitionFolder(strings.ToLower(unescape(name)), unescape(value))
		}
	}
	return strings.Join(folders, "/")
}

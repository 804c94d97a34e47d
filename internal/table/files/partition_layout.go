package files

import (
	"maps"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/formats"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// member is a listed file with its partition.
type member struct {
	Listed
	partitionPath
}

// tableRoot returns the folder in which m's partition folders start, or that holds a file which has none.
func (m member) tableRoot() string {
	return strings.ToLower(store.Join(m.Base, strings.Join(append(slices.Clip(m.above), ""), "/")))
}

// tableMembers returns the listed files that make up the table. All have the same partition columns.
func tableMembers(env table.Env, read *plan.Read, found []Listed) ([]member, error) {
	o := format.Options(read.Options)
	recursive, err := format.Flag("recursiveFileLookup", o.Get("recursiveFileLookup"))
	if err != nil {
		return nil, err
	}
	var partitioned, plain []member
	for _, f := range found {
		m := member{Listed: f, partitionPath: partitionOf(f.Folders)}
		switch {
		case recursive:
			plain = append(plain, member{Listed: f})
		case len(read.PartitionBy) > 0 && (len(f.Folders) != len(m.names) || !sameColumns(m.names, read.PartitionBy)):
		case m.names != nil:
			partitioned = append(partitioned, m)
		default:
			plain = append(plain, m)
		}
	}
	switch {
	case recursive:
		return eachOnce(plain), nil
	case partitioned == nil:
		// Only here does Spark read a file as often as the paths name it.
		return slices.DeleteFunc(plain, func(m member) bool { return !m.Named }), nil
	}
	const option = "ignoreInvalidPartitionPaths"
	lenient, err := format.Flag(option, o.OrSetting(option, env, conf.IgnoreInvalidPartitionPaths))
	if err == nil && !lenient {
		err = checkOneRoot(partitioned, plain, read.Detect)
	}
	if err != nil {
		return nil, err
	}
	// Spark passes over a file that lies beside the partitions' folders, and so loses its rows.
	first := partitioned[0]
	beside := slices.DeleteFunc(plain, func(m member) bool {
		return lenient || !m.Named || m.excluded || !holdsRows(m.Entry, formats.ByExtension(first.Path))
	})
	for _, m := range slices.Concat(partitioned, beside) {
		if !sameColumns(first.names, m.names) {
			return nil, sparkerr.New("CONFLICTING_PARTITION_COLUMN_NAMES", "%s has the partition columns %q, but %s has %q. "+
				"Read them separately, or set recursiveFileLookup to ignore the names of folders.",
				first.Path, first.names, m.Path, m.names)
		}
	}
	return eachOnce(partitioned), nil
}

// holdsRows tells a file of a table in some format from one such as README.md. The format may be unknown.
func holdsRows(e store.Entry, kind *format.Format) bool {
	return e.Size > 0 && (formats.ByExtension(e.Path) == kind || format.Extension(e.Path) == "")
}

func eachOnce(members []member) []member {
	seen := make(map[string]bool, len(members))
	return slices.DeleteFunc(members, func(m member) bool {
		again := seen[m.Path]
		seen[m.Path] = true
		return again
	})
}

// checkOneRoot refuses partitions that start in different folders, as those of a table and of its backup do.
// Load allows plain subfolders, and tables that the paths name side by side.
func checkOneRoot(partitioned, plain []member, detect bool) error {
	if !detect {
		partitioned = slices.Concat(partitioned, plain)
	}
	roots := map[string]member{}
	for _, m := range partitioned {
		roots[m.tableRoot()] = m
	}
	// A folder sorts just before those in it.
	sorted := slices.Sorted(maps.Keys(roots))
	for i := 1; i < len(sorted); i++ {
		a, b := roots[sorted[i-1]], roots[sorted[i]]
		if !detect || strings.HasPrefix(sorted[i], sorted[i-1]) || a.Root == b.Root {
			return sparkerr.New("CONFLICTING_DIRECTORY_STRUCTURES", "%s and %s are not partitions of one folder. Read them "+
				"separately, give the option basePath, or set ignoreInvalidPartitionPaths to read all partitions.", a.Path, b.Path)
		}
	}
	return nil
}

package catalog

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// This file decides which of the files at a table's location belong to it.

// partitionSet is the folders, such as a=1/b=x, that a write or a repair has made part of a table.
// As in Spark, queries pass over any others.
type partitionSet struct{ folders sync.Map }

func (p *partitionSet) add(folders []string) {
	for _, folder := range folders {
		p.folders.Store(folder, true)
	}
}

func (p *partitionSet) among(folders []string) []string {
	return slices.DeleteFunc(slices.Clone(folders), func(folder string) bool {
		_, known := p.folders.Load(folder)
		return !known
	})
}

func (p *partitionSet) all() (folders []string) {
	for folder := range p.folders.Range {
		folders = append(folders, folder.(string))
	}
	slices.Sort(folders)
	return folders
}

func (c Action) changePartitions(t *tableEntry, add, remove []string) error {
	all, err := c.entries()
	if err != nil {
		return err
	}
	return all.changePartitions(t, func(p *partitionSet) {
		for _, folder := range remove {
			p.folders.Delete(folder)
		}
		p.add(add)
	})
}

// foldersOf returns, in order, the partitions in which t has a file that except lacks. Either may be nil.
func foldersOf(t, except table.Table) (folders []string) {
	if t == nil {
		return nil
	}
	excepted := map[table.File]bool{}
	if except != nil {
		for _, f := range except.Files() {
			excepted[f] = true
		}
	}
	for _, f := range t.Files() {
		if !excepted[f] {
			folders = append(folders, f.Partition)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// listFiles returns nil for a location that does not exist.
func (c Action) listFiles(read *plan.Read) (table.Table, error) {
	listed, err := c.engine.Open(c.ctx, read)
	if errors.Is(err, sparkerr.Condition("PATH_NOT_FOUND")) {
		return nil, nil
	}
	return listed, err
}

func (c Action) tableRows(t *tableEntry) (plan.Relation, error) {
	absent, err := c.absentValues(t)
	if err != nil {
		return nil, err
	}
	t = new(*t)
	t.absent = absent
	read := c.listingOf(t)
	listed, err := c.listFiles(read)
	if listed == nil || err != nil {
		return &plan.Local{Schema: t.schema}, err
	}
	if t.partitions == nil {
		return read, nil
	}
	folders := foldersOf(listed, nil)
	switch known := t.partitions.among(folders); len(known) {
	case len(folders):
		return read, nil
	case 0:
		return &plan.Local{Schema: t.schema}, nil
	default:
		return t.readFolders(known), nil
	}
}

// listingOf lists a table anew for each query, unless a cached plan has it: that outlasts
// changes made behind the engine's back, until a refresh.
func (c Action) listingOf(t *tableEntry) *plan.Read {
	for _, read := range c.engine.CachedReads() {
		if read.Schema == t.schema && slices.Equal(read.Paths, []string{t.location}) {
			return read
		}
	}
	return t.read()
}

func (t *tableEntry) readFolders(folders []string) *plan.Read {
	read := &plan.Read{Format: t.format, Schema: t.schema, Options: map[string]string{}, PartitionBy: t.partitionBy, Absent: t.absent}
	maps.Copy(read.Options, t.options)
	read.Options["basepath"] = t.location
	glob := regexp.MustCompile(`[*?\[\]{}\\]`)
	for _, folder := range folders {
		read.Paths = append(read.Paths, strings.TrimSuffix(t.location, "/")+"/"+glob.ReplaceAllString(folder, `\$0`))
	}
	return read
}

// addingPartitions runs a write, and makes the folders that it put files in part of t.
func (c Action) addingPartitions(t *tableEntry, removes bool, write func() error) error {
	if t.partitions == nil {
		return write()
	}
	// What cannot be listed may yet be overwritten.
	before, _ := c.listFiles(t.read())
	if err := write(); err != nil {
		return err
	}
	after, err := c.listFiles(t.read())
	if err != nil {
		return err
	}
	// An overwrite ends the partitions whose files it removed.
	has := foldersOf(after, nil)
	ended := slices.DeleteFunc(foldersOf(before, nil), func(folder string) bool {
		_, kept := slices.BinarySearch(has, folder)
		return kept || !removes
	})
	return c.changePartitions(t, foldersOf(after, before), ended)
}

func (c Action) refresh(s *plan.Refresh) error {
	paths := []string{s.Path}
	if s.Name != nil {
		found, err := c.find(s.Name)
		if err == nil && s.Partitions {
			err = c.recoverPartitions(s.Name, found.table)
		}
		if err != nil {
			return err
		}
		// Only the reads matter. A view that no longer works reports that when it is used.
		_, _ = c.engine.Resolve(&plan.Table{Name: s.Name})
		paths = nil
		for _, read := range c.engine.Reads() {
			paths = append(paths, read.Paths...)
		}
	}
	c.outdate(slices.Compact(paths)...)
	c.engine.TablesChanged()
	return nil
}

// outdate has whatever has listed these paths list them again.
func (c Action) outdate(paths ...string) {
	for _, path := range paths {
		c.catalog.providers.Outdate(c.env, path, nil)
	}
}

func (c Action) recoverPartitions(name []string, t *tableEntry) error {
	switch {
	case t == nil || t.view != nil:
		return notATable(name)
	case t.partitions == nil:
		return sparkerr.New("NOT_A_PARTITIONED_TABLE", "The table %s has no partitions to recover.", t.name)
	}
	listed, err := c.listFiles(t.read())
	if err != nil {
		return err
	}
	return c.changePartitions(t, foldersOf(listed, nil), nil)
}

package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

// hadoopCatalog has a folder for each namespace and table. An object store has no empty folders, so there every namespace exists.
type hadoopCatalog struct {
	ctx  context.Context
	name string
	root *folder
}

func (c *hadoopCatalog) at(name []string) (*folder, error) {
	f := *c.root
	for _, part := range name {
		if strings.Trim(part, ".") == "" || strings.ContainsAny(part, `/\`) {
			return nil, sparkerr.New("INVALID_SCHEMA_OR_RELATION_NAME",
				"`%s` cannot be the name of a folder in the catalog %s.", part, c.name)
		}
		f.root = store.Join(f.root, part)
	}
	f.name = plan.QuoteName(append([]string{c.name}, name...)...)
	return &f, nil
}

func (c *hadoopCatalog) homeOf(name []string) (home, error) { return c.at(name) }

func (c *hadoopCatalog) isTable(path string) bool { return new(provider).Holds(c.ctx, c.root.fs, path) }

// children returns the tables in a namespace, or else the namespaces.
func (c *hadoopCatalog) children(namespace []string, tables bool) (names []string, _ error) {
	f, err := c.at(namespace)
	if err != nil {
		return nil, err
	}
	listed, err := f.fs.List(c.ctx, f.root, func(store.Entry) bool { return false })
	switch absent := errors.Is(err, fs.ErrNotExist); {
	case absent && (f.fs.Remote() || len(namespace) == 0):
		return nil, nil
	case absent || c.isTable(f.root):
		return nil, noNamespace(namespace)
	}
	for _, e := range listed {
		if _, name := store.Split(e.Path); e.Dir && c.isTable(e.Path) == tables {
			names = append(names, name)
		}
	}
	return names, err
}

func (c *hadoopCatalog) Namespaces(parent []string) ([]string, error) {
	return c.children(parent, false)
}
func (c *hadoopCatalog) Tables(namespace []string) ([]string, error) {
	return c.children(namespace, true)
}

func (c *hadoopCatalog) CreateNamespace(name []string, properties map[string]string) error {
	f, err := c.at(name)
	if err != nil {
		return err
	} else if len(properties) > 0 {
		return sparkerr.Unsupported("a comment or location for a namespace of a Hadoop catalog")
	} else if _, err := f.fs.Stat(c.ctx, f.root); err == nil {
		return namespaceExists(name)
	} else if f.fs.Remote() {
		return nil
	}
	return lake.WriteFailed(f.root, os.MkdirAll(f.root, 0o777))
}

func (c *hadoopCatalog) DropNamespace(name []string) error {
	f, err := c.at(name)
	if err != nil {
		return err
	} else if len(name) == 0 {
		return noNamespace(name)
	} else if listed, _ := f.fs.List(c.ctx, f.root, func(store.Entry) bool { return false }); len(listed) > 0 {
		return namespaceNotEmpty(name)
	} else if f.fs.Remote() {
		return nil
	}
	return lake.WriteFailed(f.root, os.Remove(f.root))
}

// DropTable deletes the folder, with or without purge, since only that holds the table.
func (c *hadoopCatalog) DropTable(name []string, _ bool) error {
	f, err := c.at(name)
	if err != nil {
		return err
	} else if !c.isTable(f.root) || isMetadataFile(f.root) {
		return f.missing()
	}
	listed, err := f.fs.List(c.ctx, f.root, func(e store.Entry) bool { return !e.Link })
	if err != nil {
		return lake.WriteFailed(f.root, err)
	}
	var metadata, others []string
	for _, e := range listed {
		if isMetadataFile(e.Path) {
			metadata = append(metadata, e.Path)
		} else if !e.Dir {
			others = append(others, e.Path)
		}
	}
	// The latest version goes last, so that a drop that is cut short never shows an older one.
	slices.SortFunc(metadata, func(a, b string) int { return numberOf(a) - numberOf(b) })
	last := len(metadata) - 1
	for _, paths := range [][]string{metadata[:last], metadata[last:], others} {
		if err := f.fs.Remove(c.ctx, f.root, paths); err != nil {
			return lake.WriteFailed(f.root, err)
		}
	}
	if f.fs.Remote() {
		return nil
	}
	return lake.WriteFailed(f.root, os.RemoveAll(f.root))
}

func (*hadoopCatalog) RenameTable(_, _ []string) error {
	return sparkerr.New("UNSUPPORTED_FEATURE.TABLE_OPERATION", "A table of a Hadoop catalog cannot be renamed.")
}

package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	catalogFolder = "_iskra_catalog"
	formatVersion = "1"
)

// warehouse is the entries that last: a file for each, in the format that docs/tables.md describes. Nothing is
// kept between calls that a file could outdate, so any number of processes can share it.
type warehouse struct {
	root string
	// decoded has the last entry from each file, so that the same bytes give the same plans and schemas.
	decoded sync.Map
}

type decodedEntry struct {
	data  string
	entry *tableEntry
}

func (w *warehouse) path(parts ...string) string {
	return filepath.Join(append([]string{w.root, catalogFolder}, parts...)...)
}

func (w *warehouse) tablePath(name tableName) string {
	return w.path("tables", name.database+"."+name.name+".json")
}

func (w *warehouse) failed(err error) error {
	if _, known := errors.AsType[*sparkerr.Error](err); known || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return sparkerr.New("FAILED_READ_FILE.NO_HINT", "Cannot use the catalog in %s: %w.", w.path(), err)
}

func (w *warehouse) checkVersion() error {
	version, err := os.ReadFile(w.path("version"))
	if err == nil && strings.TrimSpace(string(version)) != formatVersion {
		return sparkerr.Unsupported("the catalog in %s, whose format is of version %.20s; use a later iskra",
			w.path(), strings.TrimSpace(string(version)))
	} else if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return w.failed(err)
}

// read decodes a file, and returns its bytes, or nil if it is not there.
func (w *warehouse) read(path string, into any) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err == nil {
		if err = json.Unmarshal(data, into); err != nil {
			err = fmt.Errorf("%s is damaged: %w", path, err)
		}
	}
	return data, w.failed(err)
}

// write replaces a file at once. Only a change calls it.
func (w *warehouse) write(path string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = os.WriteFile(w.path("next"), append(data, '\n'), 0o666)
	}
	if err != nil {
		return err
	}
	return store.Local{}.Publish(context.Background(), w.path("next"), path, true)
}

// change runs while no other process changes any file of the catalog.
func (w *warehouse) change(apply func() error) error {
	if err := os.MkdirAll(w.path("locks"), 0o777); err != nil {
		return w.failed(err)
	}
	// The wait is for a few small writes.
	unlock, err := store.Local{}.Lock(context.Background(), w.path(), true)
	if err != nil {
		return w.failed(err)
	}
	defer unlock()
	if _, err = os.Stat(w.path("version")); errors.Is(err, fs.ErrNotExist) {
		err = w.write(w.path("version"), json.Number(formatVersion))
	}
	if err != nil {
		return w.failed(err)
	}
	return w.failed(apply())
}

func (w *warehouse) names(folder, prefix string) (names []string, _ error) {
	files, err := os.ReadDir(w.path(folder))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, w.failed(err)
	}
	for _, f := range files {
		if name, ok := strings.CutPrefix(f.Name(), prefix); ok && strings.HasSuffix(name, ".json") {
			names = append(names, strings.TrimSuffix(name, ".json"))
		}
	}
	slices.Sort(names)
	return names, nil
}

func (w *warehouse) databaseNames() ([]string, error) { return w.names("databases", "") }

func (w *warehouse) tableNames(database string) ([]string, error) {
	return w.names("tables", database+".")
}

func (w *warehouse) database(name string) (*database, error) {
	if checkName(name) != nil {
		return nil, nil //nolint:nilerr // no database has such a name
	}
	var stored storedDatabase
	if data, err := w.read(w.path("databases", name+".json"), &stored); data == nil || err != nil {
		return nil, err
	}
	return &database{w.absolute(stored.Location), plan.Notes{Comment: stored.Comment, Properties: stored.Properties}}, nil
}

func (w *warehouse) writeDatabase(name string, db *database) error {
	return w.write(w.path("databases", name+".json"), storedDatabase{db.Comment, w.relative(db.location), db.Properties})
}

func (w *warehouse) changeDatabase(name string, changes plan.NoteChanges) error {
	return w.change(func() error {
		old, err := w.database(name)
		if old == nil {
			return cmp.Or(err, noDatabase(name))
		}
		return w.writeDatabase(name, &database{old.location, changes.Apply(old.Notes)})
	})
}

func (w *warehouse) addDatabase(name string, db *database) (added bool, err error) {
	err = w.change(func() error {
		old, err := w.database(name)
		added = old == nil
		if !added || err != nil {
			return err
		}
		return w.writeDatabase(name, db)
	})
	return added, err
}

func (w *warehouse) removeDatabase(name string) (removed bool, err error) {
	err = w.change(func() error {
		tables, err := w.tableNames(name)
		functions, unlisted := w.functionNames(name)
		removed = tables == nil && functions == nil
		if err = cmp.Or(err, unlisted); !removed || err != nil {
			return err
		}
		return os.RemoveAll(w.path("databases", name+".json"))
	})
	return removed, err
}

func (w *warehouse) table(name tableName) (*tableEntry, error) {
	if cmp.Or(checkName(name.database), checkName(name.name)) != nil {
		return nil, nil //nolint:nilerr // no table has such a name
	}
	var stored storedTable
	data, err := w.read(w.tablePath(name), &stored)
	if data == nil || err != nil {
		return nil, err
	}
	known, _ := w.decoded.Load(name)
	last, ok := known.(decodedEntry)
	if !ok || last.data != string(data) {
		last.data = string(data)
		if last.entry, err = w.decode(name, &stored); err != nil {
			return nil, err
		}
		w.decoded.Store(name, last)
	}
	t := *last.entry
	if _, err := os.Lstat(t.location); t.movedFrom != "" && err != nil {
		t.location = t.movedFrom
	}
	t.movedFrom = ""
	if t.partitions != nil {
		t.partitions, err = w.partitions(&t)
	}
	return &t, err
}

func (w *warehouse) functionPath(name tableName) string {
	return w.path("functions", name.database+"."+name.name+".json")
}

func (w *warehouse) functionNames(database string) ([]string, error) {
	return w.names("functions", database+".")
}

func (w *warehouse) function(name tableName) (text *viewText, err error) {
	if checkName(name.database) == nil && checkName(name.name) == nil {
		_, err = w.read(w.functionPath(name), &text)
	}
	return text, err
}

func (w *warehouse) putFunction(name tableName, text *viewText) error {
	return w.change(func() error {
		if text == nil {
			return os.RemoveAll(w.functionPath(name))
		}
		return w.write(w.functionPath(name), text)
	})
}

func (w *warehouse) partitionsPath(t *tableEntry) string {
	return w.path("partitions", filepath.Base(t.id)+".json")
}

func (w *warehouse) partitions(t *tableEntry) (*partitionSet, error) {
	var folders []string
	data, err := w.read(w.partitionsPath(t), &folders)
	if data == nil && err == nil {
		err = w.failed(fmt.Errorf("%s, which lists the partitions of %s, is missing", w.partitionsPath(t), t.name))
	}
	set := new(partitionSet)
	set.add(folders)
	return set, err
}

func (w *warehouse) changePartitions(t *tableEntry, change func(*partitionSet)) error {
	change(t.partitions)
	return w.change(func() error {
		if _, err := os.Stat(w.partitionsPath(t)); errors.Is(err, fs.ErrNotExist) {
			return nil // the table is being created, or has been dropped
		}
		stored, err := w.partitions(t)
		if err != nil {
			return err
		}
		change(stored)
		return w.write(w.partitionsPath(t), append([]string{}, stored.all()...))
	})
}

func (w *warehouse) put(name tableName, t *tableEntry) error {
	return w.change(func() error {
		var old storedTable
		_, _ = w.read(w.tablePath(name), &old) // a damaged entry can still be replaced
		if err := w.replaceEntry(name, t, old.ID); err != nil || old.ID == "" || t != nil && t.id == old.ID {
			return err
		}
		return os.RemoveAll(w.partitionsPath(&tableEntry{id: old.ID}))
	})
}

func (w *warehouse) replaceEntry(name tableName, t *tableEntry, oldID string) error {
	if t == nil {
		w.decoded.Delete(name)
		return os.RemoveAll(w.tablePath(name))
	}
	if db, err := w.database(name.database); db == nil && name.database != defaultDatabase {
		return cmp.Or(err, noDatabase(name.database))
	}
	if t.partitions != nil && t.id != oldID {
		if err := w.write(w.partitionsPath(t), append([]string{}, t.partitions.all()...)); err != nil {
			return err
		}
	}
	return w.write(w.tablePath(name), w.encode(t))
}

func (w *warehouse) rename(from, to tableName) error {
	return w.change(func() error { return os.Rename(w.tablePath(from), w.tablePath(to)) })
}

func (w *warehouse) lockPath(name tableName) string {
	return w.path("locks", name.database+"."+name.name)
}

// hold waits for any other holder. The lock's file has the folder that its holder has claimed.
func (w *warehouse) hold(ctx context.Context, name tableName) (func(), error) {
	if err := cmp.Or(checkName(name.database), checkName(name.name)); err != nil {
		return nil, err
	}
	path := w.lockPath(name)
	err := w.change(func() error {
		f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o666)
		if err != nil {
			return err
		}
		return f.Close()
	})
	if err != nil {
		return nil, err
	}
	unlock, err := store.Local{}.Lock(ctx, path, true)
	if err != nil {
		return nil, err
	}
	w.settleClaim(name)
	return func() { w.settleClaim(name); unlock() }, nil
}

func (w *warehouse) claim(name tableName, folder string) error {
	return w.failed(os.WriteFile(w.lockPath(name), []byte(w.relative(folder)), 0o666))
}

// settleClaim removes a claimed folder that no table has. If it fails, the next command on the name finds the folder in its way.
func (w *warehouse) settleClaim(name tableName) {
	claimed, err := os.ReadFile(w.lockPath(name))
	if err != nil || len(claimed) == 0 {
		return
	}
	if folder := w.absolute(string(claimed)); filepath.Base(folder) == name.name && !w.isInUse(folder) {
		_ = os.RemoveAll(folder)
	}
	_ = os.Truncate(w.lockPath(name), 0)
}

// isInUse reports whether any table may have files in a folder.
func (w *warehouse) isInUse(folder string) bool {
	names, err := w.names("tables", "")
	return err != nil || slices.ContainsFunc(names, func(name string) bool {
		var stored storedTable
		_, err := w.read(w.path("tables", name+".json"), &stored)
		return err != nil || slices.ContainsFunc([]string{stored.Location, stored.MovedFrom}, func(location string) bool {
			return location != "" && strings.HasPrefix(w.absolute(location)+"/", folder+"/")
		})
	})
}

// relative lets the warehouse be moved with its managed tables.
func (w *warehouse) relative(location string) string {
	if inside, ok := store.Relative(w.root, location); ok {
		return inside
	}
	return location
}

func (w *warehouse) absolute(location string) string {
	if location == "" || filepath.IsAbs(location) || store.IsRemote(location) {
		return location
	}
	return store.Join(w.root, location)
}

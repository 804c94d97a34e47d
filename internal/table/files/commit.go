package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/engine"
	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// A write first makes all its files in a local staging folder. A single file, or a folder that
// replaces none, is then published at once where the store can do that. Otherwise a journal in
// the target says which files count:
//
//  1. The journal is published. Readers now pass over files with the write's ID in their names.
//  2. The new files are published.
//  3. If old files are to go, the journal is replaced by one that lists them. Readers now pass
//     over those, and read the new ones. Then the old files are removed.
//  4. The journal is removed.
//
// Each step needs only that one file appears or goes at once. The next write that finds a
// journal removes the files that it hides.

const (
	journalName = "_iskra_journal"
	successName = "_SUCCESS"
	idLength    = 36
)

var errExists = errors.New("the path exists")

type journal struct {
	ID string `json:"id"`
	// Replaced is the sorted paths, below the journal's folder, of the files that the write replaces.
	Replaced []string `json:"replaced,omitempty"`
}

// hides reports whether a path below the journal's folder is not to be read.
func (j *journal) hides(relative string) bool {
	if j.Replaced == nil {
		return strings.Contains(relative, j.ID)
	}
	// What is replaced may be a link to a folder.
	for end := len(relative); end > 0; end = strings.LastIndexByte(relative[:end], '/') {
		if _, found := slices.BinarySearch(j.Replaced, relative[:end]); found {
			return true
		}
	}
	return false
}

// readJournal returns the journal in dir, or nil.
func readJournal(ctx context.Context, files store.FS, dir string) (*journal, error) {
	entry, err := files.Stat(ctx, store.Join(dir, journalName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	f, j := &format.File{Entry: entry, FS: files}, new(journal)
	data, err := f.ReadAt(ctx, 0, entry.Size)
	if err == nil && (json.Unmarshal(data, j) != nil || len(j.ID) != idLength) {
		err = f.Failed(errors.New("it is not the journal of a write"))
	}
	return j, err
}

// journals holds the journals that a listing has met, by folder.
type journals struct {
	found   map[string]*journal
	checked map[string]bool
}

// load reads the journals among entries, and those of dir and the table of which it may be a partition.
func (js *journals) load(ctx context.Context, files store.FS, dir string, entries []store.Entry) error {
	if js.found == nil {
		js.found, js.checked = map[string]*journal{}, map[string]bool{}
	}
	dirs := TableFolders(dir)
	for _, e := range entries {
		if parent, name := store.Split(e.Path); name == journalName {
			dirs = append(dirs, parent)
		}
	}
	for _, dir := range dirs {
		if js.checked[dir] {
			continue
		}
		if files.Remote() {
			// One who may read objects but not list them is denied what does not exist.
			if _, err := files.Stat(ctx, store.Join(dir, journalName)); errors.Is(err, fs.ErrPermission) {
				continue
			}
		}
		j, err := readJournal(ctx, files, dir)
		if err != nil {
			return err
		}
		js.checked[dir] = true
		if j != nil {
			js.found[dir] = j
		}
	}
	return nil
}

// hides reports whether a file is not to be read, and whether that is because its write has not finished.
func (js *journals) hides(path string) (hidden, unfinished bool) {
	for dir, j := range js.found {
		if relative, ok := store.Relative(dir, path); ok && j.hides(relative) {
			return true, j.Replaced == nil
		}
	}
	return false, false
}

// target is the path that a write goes to.
type target struct {
	fs              store.FS
	path            string
	Mode            plan.SaveMode
	Single, Dynamic bool
	// KeepsLayout says that the write is not meant to replace all that a partitioned folder has.
	KeepsLayout bool
	partitionBy []string
	kind        *format.Format
}

func (t *target) save(ctx context.Context, env table.Env, job *format.WriteJob, w format.Writer) error {
	inside, err := t.prepare(ctx)
	if err != nil {
		return err
	}
	stage, done, err := t.fs.Stage(ctx, t.path, inside, env.TempDir)
	if err != nil {
		return err
	}
	defer done()
	job.Dir = stage
	files, err := writeFiles(ctx, w, job)
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	if t.Single {
		engine.UsageOf(ctx).Wrote(0, t.path)
		return t.publishWhole(ctx, files[0].Path)
	}
	root := filepath.Join(stage, "table")
	names, err := arrange(job, files, root, w.Suffix())
	if err != nil {
		return err
	}
	for _, name := range names {
		engine.UsageOf(ctx).Wrote(0, store.Join(t.path, filepath.ToSlash(name)))
	}
	if old, err := t.fs.Stat(ctx, t.path); !inside && (err != nil || !old.Dir) {
		err := t.publishWhole(ctx, root)
		// Another write may have made the folder meanwhile.
		if raced := errors.Is(err, errExists) && t.Mode == plan.Append; !raced && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	} else if !inside && (t.Mode == plan.ErrorIfExists || t.Mode == plan.Ignore) {
		return errExists
	}
	return t.commit(ctx, job.ID, root, names)
}

// prepare repairs the target and checks the save mode. It reports whether files are to go into a folder that exists.
func (t *target) prepare(ctx context.Context) (inside bool, err error) {
	old, err := t.fs.Stat(ctx, t.path)
	if errors.Is(err, store.ErrUnfinished) {
		// Staging puts the old data back.
		var done func()
		if _, done, err = t.fs.Stage(ctx, t.path, false, ""); err == nil {
			done()
			old, err = t.fs.Stat(ctx, t.path)
		}
	}
	if err == nil && old.Dir {
		if err = t.locked(ctx, func() error { return nil }); err == nil {
			old, err = t.fs.Stat(ctx, t.path)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	inside = old.Dir && !t.Single
	if err == nil && t.Mode == plan.Overwrite && old.Dir && t.Single {
		return false, fileForFolder(t.path)
	}
	if err == nil && t.Mode == plan.Overwrite && !old.Dir && !t.Single && t.fs.Remote() {
		return false, sparkerr.Unsupported("replacing a file by a folder in an object store; remove %s first", t.path)
	}
	if err == nil && t.Mode != plan.Overwrite && (t.Mode != plan.Append || !inside) {
		return false, errExists
	}
	return inside, err
}

func (t *target) publishWhole(ctx context.Context, local string) error {
	old, missing := t.fs.Stat(ctx, t.path)
	if missing == nil && old.Dir && t.Single {
		return fileForFolder(t.path)
	}
	err := t.fs.Publish(ctx, local, t.path, t.Mode == plan.Overwrite && (t.Single || missing == nil))
	if errors.Is(err, fs.ErrExist) {
		return errExists
	}
	return err
}

// locked runs f as the only writer of the target, once any write that died there has been cleared up.
func (t *target) locked(ctx context.Context, f func() error) error {
	unlock, err := t.fs.Lock(ctx, t.path, true)
	if err != nil {
		return err
	}
	defer unlock()
	if err := t.settle(ctx); err != nil {
		return err
	}
	return f()
}

// contents lists the target, without following links and without the folders where writes are staged.
// The paths of the entries are relative to the target.
func (t *target) contents(ctx context.Context) (files []store.Entry, err error) {
	staging := func(e store.Entry) bool {
		_, name := store.Split(e.Path)
		return strings.HasPrefix(name, store.StagePrefix)
	}
	entries, err := t.fs.List(ctx, t.path, func(e store.Entry) bool { return !e.Link && !staging(e) })
	for _, e := range entries {
		e.Path, _ = store.Relative(t.path, e.Path)
		if (!e.Dir || e.Link) && e.Path != journalName {
			files = append(files, e)
		}
	}
	if errors.Is(err, fs.ErrNotExist) && len(entries) == 0 {
		err = nil
	}
	return files, err
}

// settle removes the files that the target's journal hides, and then the journal.
// It goes by the listing, so that no journal can make it remove anything elsewhere.
func (t *target) settle(ctx context.Context) error {
	j, err := readJournal(ctx, t.fs, t.path)
	if j == nil || err != nil {
		return err
	}
	files, err := t.contents(ctx)
	if err != nil {
		return err
	}
	var doomed []string
	for _, e := range files {
		if j.hides(e.Path) {
			doomed = append(doomed, store.Join(t.path, e.Path))
		}
	}
	// The marker of a first write that did not finish would pass for a table.
	marked := slices.ContainsFunc(files, func(e store.Entry) bool { return e.Path == successName })
	if j.Replaced == nil && len(files) == len(doomed)+1 && marked {
		doomed = append(doomed, store.Join(t.path, successName))
	}
	if err := t.fs.Remove(ctx, t.path, doomed); err != nil {
		return err
	}
	return t.fs.Remove(ctx, t.path, []string{store.Join(t.path, journalName)})
}

// replaced returns the old files that go when the new ones have arrived.
// It refuses a new file below a link or a file, which would end up outside the target or be lost.
func (t *target) replaced(ctx context.Context, names []string) ([]string, error) {
	old, err := t.contents(ctx)
	if err != nil {
		return nil, err
	}
	if len(old) > 0 && (t.Mode == plan.ErrorIfExists || t.Mode == plan.Ignore) {
		return nil, errExists
	}
	if t.KeepsLayout {
		if err := t.CheckLayout(old); err != nil {
			return nil, err
		}
	}
	// folders is true for those that get files, and false for those above them.
	folders := map[string]bool{}
	for _, name := range names {
		for end, own := strings.LastIndexByte(name, '/'), true; end > 0; end, own = strings.LastIndexByte(name[:end], '/'), false {
			folders[t.partitionKey(name[:end])] = own
		}
	}
	var replaced []string
	for _, e := range old {
		relative := e.Path
		if _, clash := folders[t.partitionKey(relative)]; clash {
			return nil, fmt.Errorf("%s is a link or a file, where a partition's folder belongs", store.Join(t.path, relative))
		}
		goes := !t.Dynamic && relative != successName
		for end := len(relative); !goes && end > 0 && t.Mode == plan.Overwrite; end = strings.LastIndexByte(relative[:end], '/') {
			goes = folders[t.partitionKey(relative[:end])]
		}
		if goes && t.Mode == plan.Overwrite {
			replaced = append(replaced, relative)
		}
	}
	slices.Sort(replaced)
	return replaced, nil
}

// publishAll returns only when none of its files is still on its way.
func (t *target) publishAll(ctx context.Context, root string, names []string, replace bool) error {
	var env table.Env
	if t.fs.Remote() {
		env.Threads = store.Requests
	}
	return table.InParallel(ctx, env, len(names), func(ctx context.Context) func(int) error {
		return func(i int) error {
			return t.fs.Publish(ctx, filepath.Join(root, names[i]), store.Join(t.path, names[i]), replace)
		}
	})
}

// commit adds the files with these names below root to the target.
func (t *target) commit(ctx context.Context, id, root string, names []string) error {
	record := func(j journal) error {
		text, _ := json.Marshal(j)
		local := filepath.Join(root, journalName)
		if err := os.WriteFile(local, text, 0o666); err != nil {
			return err
		}
		return t.fs.Publish(ctx, local, store.Join(t.path, journalName), true)
	}
	return t.locked(ctx, func() error {
		replaced, err := t.replaced(ctx, names)
		if err == nil {
			err = record(journal{ID: id})
		}
		if err == nil {
			err = t.publishAll(ctx, root, names, replaced != nil)
		}
		if err == nil {
			err = t.publishAll(ctx, root, []string{successName}, true)
		}
		// Whatever happens now, the target is to be left tidy.
		ctx = context.WithoutCancel(ctx)
		if err == nil && replaced == nil {
			err = t.fs.Remove(ctx, t.path, []string{store.Join(t.path, journalName)})
		} else if err == nil {
			err = record(journal{ID: id, Replaced: replaced})
		}
		if untidy := t.settle(ctx); err == nil && untidy != nil {
			return fmt.Errorf("the new rows are in place, but old files remain until the next write: %w", untidy)
		}
		return err
	})
}

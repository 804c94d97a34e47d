package source

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/source/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// listed is a file, with the folders between it and the path that it was found under.
type listed struct {
	*file
	folders []string
	// named says that a path names the file or its folder, so that it is read even outside a partition folder.
	named bool
}

// lister finds the files of a read.
type lister struct {
	env      Env
	options  options
	detect   bool
	keep     []func(store.Entry) bool
	journals journals
	found    []listed
	// unfinished says that files were passed over because their write has not finished.
	unfinished bool
}

// hidden reports whether Spark passes over a file or folder, such as _SUCCESS or .part-0.crc.
func hidden(path string) bool {
	_, name := store.Split(path)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.HasSuffix(name, "._COPYING_")
}

func visible(e store.Entry) bool { return !hidden(e.Path) }

func pathsOf(read *plan.Read) []string {
	if path, ok := read.Options["path"]; ok && len(read.Paths) == 0 {
		return []string{path}
	}
	return read.Paths
}

// list starts again if a write moves on between the listing and the reading of its journal, as it can where folders have no locks.
func list(ctx context.Context, env Env, read *plan.Read) ([]listed, error) {
	for attempt := 1; ; attempt, env.lookups = attempt+1, nil {
		found, err := listOnce(ctx, env, read)
		if attempt == store.Attempts || !errors.Is(err, sparkerr.Condition("FAILED_READ_FILE.FILE_NOT_EXIST")) {
			return found, err
		}
	}
}

// each adds what n jobs find, in their order. With a remote store they run at once.
func (l *lister) each(ctx context.Context, n int, remote bool, add func(ctx context.Context, l *lister, job int) error) error {
	if !remote || n == 1 {
		for job := range n {
			if err := add(ctx, l, job); err != nil {
				return err
			}
		}
		return nil
	}
	parts := make([]lister, n)
	err := inParallel(ctx, Env{Threads: store.Requests}, n, func(ctx context.Context) func(int) error {
		var known journals
		return func(job int) error {
			parts[job] = lister{env: l.env, options: l.options, detect: l.detect, keep: l.keep, journals: known}
			err := add(ctx, &parts[job], job)
			known = parts[job].journals
			return err
		}
	})
	for _, part := range parts {
		l.found, l.unfinished = append(l.found, part.found...), l.unfinished || part.unfinished
	}
	return err
}

func listOnce(ctx context.Context, env Env, read *plan.Read) ([]listed, error) {
	paths := pathsOf(read)
	if env.lookups == nil {
		env.lookups = new(lookups)
		env.lookups.survey(ctx, env, paths)
	}
	l := &lister{env: env, options: read.Options, detect: read.Detect}
	if err := l.readFilters(); err != nil {
		return nil, err
	}
	add := func(ctx context.Context, l *lister, i int) error { return l.addPath(ctx, paths[i]) }
	if err := l.each(ctx, len(paths), slices.ContainsFunc(paths, store.IsRemote), add); err != nil {
		return nil, err
	}
	if l.unfinished && len(l.found) == 0 {
		return nil, sparkerr.New("FAILED_READ_FILE.NO_HINT", "%s holds only the files of a write that did not finish. Run that write again.", secret.Hide(strings.Join(paths, ", ")))
	}
	return l.found, nil
}

func (l *lister) readFilters() error {
	for _, name := range []string{"ignoreCorruptFiles", "ignoreMissingFiles"} {
		if strings.EqualFold(l.options.orSetting(name, l.env, "spark.sql.files."+name), "true") {
			return sparkerr.Unsupported("the option %s", name)
		}
	}
	if pattern := l.options.get("pathGlobFilter"); pattern != "" {
		if !doublestar.ValidatePattern(pattern) {
			return record.InvalidOption("pathGlobFilter", pattern, "a glob")
		}
		l.keep = append(l.keep, func(e store.Entry) bool {
			_, name := store.Split(e.Path)
			return doublestar.MatchUnvalidated(pattern, name)
		})
	}
	for name, sign := range map[string]int64{"modifiedBefore": -1, "modifiedAfter": 1} {
		if !l.options.has(name) {
			continue
		}
		zone, err := zoneOption(l.env, l.options)
		if err != nil {
			return err
		}
		limit, ok := datetime.ParseTimestamp(l.options.get(name), zone)
		if !ok {
			return record.InvalidOption(name, l.options.get(name), "a timestamp")
		}
		l.keep = append(l.keep, func(e store.Entry) bool { return sign*(e.Modified.UnixMicro()-limit) > 0 })
	}
	return nil
}

func (l *lister) addPath(ctx context.Context, given string) error {
	files, path, err := store.For(given, l.env.Conf.Values)
	if err != nil {
		return err
	}
	files = l.env.lookups.wrap(files)
	var roots []store.Entry
	var base string
	root, err := files.Stat(ctx, path)
	if err == nil {
		roots = []store.Entry{root}
	} else if errors.Is(err, fs.ErrNotExist) {
		roots, base, err = l.glob(ctx, files, path)
	}
	if err == nil && len(roots) == 0 {
		return sparkerr.New("PATH_NOT_FOUND", "Nothing matches the path %s.", path)
	}
	if err == nil && l.options.has("basePath") {
		_, base, err = store.For(l.options.get("basePath"), l.env.Conf.Values)
	}
	if err == nil {
		err = l.each(ctx, len(roots), files.Remote(), func(ctx context.Context, l *lister, i int) error { return l.addRoot(ctx, files, roots[i], base) })
	}
	return (&file{Entry: store.Entry{Path: path}}).failed(err)
}

// glob returns what matches a pattern. Under Load it also returns the folder that the pattern
// starts in, below which folders are partitions.
func (l *lister) glob(ctx context.Context, files store.FS, path string) (matches []store.Entry, base string, err error) {
	// A folder on the way may itself have a name such as [old].
	dir := path
	for {
		parent, name := store.Split(dir)
		if _, err := files.Stat(ctx, dir); name == "" || err == nil {
			break
		}
		dir = parent
	}
	pattern, _ := store.Relative(dir, path)
	if !strings.ContainsAny(pattern, `*?[{\`) || !doublestar.ValidatePattern(pattern) {
		return nil, "", nil
	}
	if l.detect {
		base = dir
	} else {
		for strings.Contains(pattern, "**") {
			pattern = strings.ReplaceAll(pattern, "**", "*")
		}
	}
	segments, deep := strings.Split(pattern, "/"), strings.Contains(pattern, "**")
	entries, err := files.List(ctx, dir, func(e store.Entry) bool {
		relative, _ := store.Relative(dir, e.Path)
		depth := strings.Count(relative, "/") + 1
		if deep || depth >= len(segments) {
			return deep && visible(e)
		}
		start := strings.Join(segments[:depth], "/")
		return relative == start || visible(e) && (!doublestar.ValidatePattern(start) || strings.Contains(start, "{") || doublestar.MatchUnvalidated(start, relative))
	})
	for _, e := range entries {
		if relative, _ := store.Relative(dir, e.Path); visible(e) && (!deep || !e.Dir) && doublestar.MatchUnvalidated(pattern, relative) {
			matches = append(matches, e)
		}
	}
	return matches, base, err
}

// addRoot adds a file, or the files in a folder. Partition folders are those below base, or else below root.
func (l *lister) addRoot(ctx context.Context, files store.FS, root store.Entry, base string) error {
	entries := []store.Entry{root}
	dir, _ := store.Split(root.Path)
	if root.Dir {
		dir = root.Path
		// A write that is being committed to this folder finishes first.
		unlock, err := files.Lock(ctx, dir, false)
		if err != nil {
			return err
		}
		defer unlock()
		if entries, err = files.List(ctx, dir, visible); err != nil {
			return err
		}
	}
	if base == "" {
		base = dir
	}
	asked := files
	if !root.Dir {
		// Reads of many files in one folder look for its journal once.
		asked = remembering{plainStore(files), l.env.lookups}
	}
	if err := l.journals.load(ctx, asked, dir, entries); err != nil {
		return err
	}
	for _, e := range entries {
		if e.Dir || root.Dir && !visible(e) || slices.ContainsFunc(l.keep, func(keep func(store.Entry) bool) bool { return !keep(e) }) {
			continue
		}
		if hidden, pending := l.journals.hides(e.Path); hidden {
			l.unfinished = l.unfinished || pending
			continue
		}
		relative, ok := store.Relative(base, e.Path)
		if !ok {
			return record.InvalidOption("basePath", base, "a folder above "+e.Path)
		}
		folders := strings.Split(relative, "/")
		parent, _ := store.Split(e.Path)
		l.found = append(l.found, listed{&file{Entry: e, fs: plainStore(files)}, folders[:len(folders)-1], parent == dir})
	}
	return nil
}

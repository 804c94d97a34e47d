package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/format/parquet"
	"github.com/iskra-data/iskra/internal/kernel/datetime"
	"github.com/iskra-data/iskra/internal/kernel/record"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// Listed is a file, with the folders between it and base, below which partition folders can start.
type Listed struct {
	*format.File
	Base    string
	Folders []string
	// Root is the path that the file was found under.
	Root string
	// Named says that a path names the file or its folder, so that it is read even outside a partition folder.
	Named bool
	// excluded says that an option such as pathGlobFilter leaves the file out. Its folders still count.
	excluded bool
}

// listing is what the paths of a read hold.
type listing struct {
	found []Listed
	// summaries are Parquet's _metadata and _common_metadata, which have a schema and no rows.
	summaries []*format.File
	// unfinished says that files were passed over because their write has not finished.
	unfinished bool
}

// lister finds the files of a read.
type lister struct {
	listing
	env      table.Env
	read     *plan.Read
	keep     []func(store.Entry) bool
	journals journals
}

// hidden reports whether Spark passes over a file or folder, such as _SUCCESS or .part-0.crc.
func hidden(path string) bool {
	_, name := store.Split(path)
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.HasSuffix(name, "._COPYING_")
}

func visible(e store.Entry) bool { return !hidden(e.Path) }

// list starts again if a write moves on between the listing and the reading of its journal, as it can where folders have no locks.
func list(ctx context.Context, env table.Env, read *plan.Read) (listing, error) {
	for attempt := 1; ; attempt, env.Lookups = attempt+1, nil {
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
	err := table.InParallel(ctx, table.Env{Threads: store.Requests}, n, func(ctx context.Context) func(int) error {
		var known journals
		return func(job int) error {
			parts[job] = lister{env: l.env, read: l.read, keep: l.keep, journals: known}
			err := add(ctx, &parts[job], job)
			known = parts[job].journals
			return err
		}
	})
	for _, part := range parts {
		l.found, l.summaries = append(l.found, part.found...), append(l.summaries, part.summaries...)
		l.unfinished = l.unfinished || part.unfinished
	}
	return err
}

func listOnce(ctx context.Context, env table.Env, read *plan.Read) (listing, error) {
	paths := read.Locations()
	if env.Lookups == nil {
		env.Lookups = new(store.Lookups)
		env.Lookups.Survey(ctx, env.Conf.Values, paths)
	}
	l := &lister{env: env, read: read}
	if err := l.readFilters(); err != nil {
		return listing{}, err
	}
	add := func(ctx context.Context, l *lister, i int) error { return l.addPath(ctx, paths[i]) }
	if err := l.each(ctx, len(paths), slices.ContainsFunc(paths, store.IsRemote), add); err != nil {
		return listing{}, err
	}
	if l.unfinished && len(l.found) == 0 {
		return listing{}, sparkerr.New("FAILED_READ_FILE.NO_HINT",
			"%s holds only the files of a write that did not finish. Run that write again.",
			secret.Hide(strings.Join(paths, ", ")))
	}
	return l.listing, nil
}

func (l *lister) readFilters() error {
	o := format.Options(l.read.Options)
	for _, name := range []string{"ignoreCorruptFiles", "ignoreMissingFiles"} {
		if strings.EqualFold(o.Get(name), "true") {
			return sparkerr.Unsupported("the option %s", name)
		}
	}
	if pattern := o.Get("pathGlobFilter"); pattern != "" {
		if !doublestar.ValidatePattern(pattern) {
			return record.InvalidOption("pathGlobFilter", pattern, "a glob")
		}
		l.keep = append(l.keep, func(e store.Entry) bool {
			_, name := store.Split(e.Path)
			return doublestar.MatchUnvalidated(pattern, name)
		})
	}
	for name, sign := range map[string]int64{"modifiedBefore": -1, "modifiedAfter": 1} {
		if !o.Has(name) {
			continue
		}
		zone, err := zoneOption(l.env, o)
		if err != nil {
			return err
		}
		limit, ok := datetime.ParseTimestamp(o.Get(name), zone)
		if !ok {
			return record.InvalidOption(name, o.Get(name), "a timestamp")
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
	return (&format.File{Entry: store.Entry{Path: path}}).Failed(l.addMatches(ctx, l.env.Lookups.Wrap(files), path))
}

// root is a file or folder that a path names or matches.
type root struct {
	store.Entry
	fs store.FS
	// base, if set, is where partition folders start, in the place of the root itself.
	base string
	// matched says that a glob found it.
	matched bool
}

func (l *lister) addMatches(ctx context.Context, files store.FS, path string) error {
	r := root{fs: files}
	named, err := files.Stat(ctx, path)
	matches := []store.Entry{named}
	if errors.Is(err, fs.ErrNotExist) {
		r.matched = true
		matches, r.base, err = l.glob(ctx, files, path)
	}
	if err != nil {
		return err
	}
	if len(matches) == 0 {
		return sparkerr.New("PATH_NOT_FOUND", "Nothing matches the path %s.", path).
			With("path", uri(path))
	}
	if base, ok := l.read.Options["basepath"]; ok {
		if _, r.base, err = store.For(base, l.env.Conf.Values); err != nil {
			return err
		}
	}
	return l.each(ctx, len(matches), files.Remote(), func(ctx context.Context, l *lister, i int) error {
		return l.addRoot(ctx, root{matches[i], files, r.base, r.matched})
	})
}

// glob returns what matches a pattern. Under Load it also returns the folder that the pattern
// starts in, below which folders are partitions.
func (l *lister) glob(ctx context.Context, files store.FS, path string) ([]store.Entry, string, error) {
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
	base := dir
	if !l.read.Detect {
		base, pattern = "", repeatedStars.ReplaceAllString(pattern, "*")
	}
	segments, deep := strings.Split(pattern, "/"), strings.Contains(pattern, "**")
	entries, err := files.List(ctx, dir, func(e store.Entry) bool {
		relative, _ := store.Relative(dir, e.Path)
		depth := strings.Count(relative, "/") + 1
		if depth >= len(segments) {
			return deep && visible(e)
		}
		start := strings.Join(segments[:depth], "/")
		if strings.Contains(start, "**") {
			return visible(e)
		}
		// A cut through braces leaves no pattern to go by.
		uncertain := !doublestar.ValidatePattern(start) || strings.Contains(start, "{")
		return relative == start || globMayMatch(e) && (uncertain || doublestar.MatchUnvalidated(start, relative))
	})
	var matches []store.Entry
	for _, e := range entries {
		relative, _ := store.Relative(dir, e.Path)
		if globMayMatch(e) && (!deep || !e.Dir) && doublestar.MatchUnvalidated(pattern, relative) {
			matches = append(matches, e)
		}
	}
	return matches, base, err
}

var repeatedStars = regexp.MustCompile(`\*+`)

// globMayMatch leaves out hidden files. As in Spark, a glob does match a hidden folder such as _late,
// but none that holds a log or the files of a write that is under way.
func globMayMatch(e store.Entry) bool {
	_, name := store.Split(e.Path)
	if e.Dir {
		return name != sinkLogName && !strings.HasPrefix(name, store.StagePrefix)
	}
	return visible(e) || isSummary(e.Path)
}

func isSummary(path string) bool {
	_, name := store.Split(path)
	return name == "_metadata" || name == parquet.CommonSummary
}

// addRoot adds a file, or the files in a folder.
func (l *lister) addRoot(ctx context.Context, r root) error {
	entries := []store.Entry{r.Entry}
	dir, _ := store.Split(r.Path)
	// Reads of many files in one folder ask about that folder once.
	remembered := l.env.Lookups.Remember(r.fs)
	journalsFrom := remembered
	if r.Dir {
		dir, journalsFrom = r.Path, r.fs
		// A write that is being committed to this folder finishes first.
		unlock, err := r.fs.Lock(ctx, dir, false)
		if err != nil {
			return err
		}
		defer unlock()
		if entries, err = r.fs.List(ctx, dir, visible); err != nil {
			return err
		}
	}
	if l.read.Detect && (r.Dir || r.matched) {
		if err := refuseTableFormat(ctx, remembered, dir, entries); err != nil {
			return err
		}
	}
	// Spark looks for a sink's log only where the read names just that folder.
	if r.Dir && (l.read.Detect || !r.matched && len(l.read.Locations()) == 1) {
		var err error
		if entries, err = committedBySink(ctx, store.Unwrap(r.fs), dir, entries); err != nil {
			return err
		}
	}
	if err := l.journals.load(ctx, journalsFrom, dir, entries); err != nil {
		return err
	}
	for _, e := range entries {
		if !e.Dir && (visible(e) || isSummary(e.Path) || !r.Dir) {
			if err := l.addFile(&format.File{Entry: e, FS: store.Unwrap(r.fs)}, dir, r); err != nil {
				return err
			}
		}
	}
	return nil
}

// addFile adds a file that was found in or below dir.
func (l *lister) addFile(f *format.File, dir string, r root) error {
	if hidden, pending := l.journals.hides(f.Path); hidden {
		l.unfinished = l.unfinished || pending
		return nil
	}
	excluded := slices.ContainsFunc(l.keep, func(keep func(store.Entry) bool) bool { return !keep(f.Entry) })
	parent, _ := store.Split(f.Path)
	base := cmp.Or(r.base, dir)
	relative, ok := store.Relative(base, f.Path)
	if !ok {
		return record.InvalidOption("basePath", base, "a folder above "+f.Path)
	}
	folders := strings.Split(relative, "/")
	folders = folders[:len(folders)-1]
	switch {
	case !isSummary(f.Path) || !r.Dir && !r.matched:
		l.found = append(l.found, Listed{f, base, folders, r.Path, parent == dir, excluded})
	case !excluded && (parent == dir || partitionOf(folders).names != nil):
		l.summaries = append(l.summaries, f)
	}
	return nil
}

// uri returns a path as Spark's errors have it.
func uri(path string) string {
	if store.IsRemote(path) {
		return secret.Hide(path)
	}
	return "file:" + path
}

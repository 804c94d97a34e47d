package delta

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	logFolder = "_delta_log"
	// newest stands for the latest version.
	newest = -1
)

// log is the folder of a table's commits and checkpoints.
type log struct {
	provider *Provider
	fs       store.FS
	root     string
	// location and options are as the user gave them.
	location string
	options  map[string]string
	settings map[string]string
}

func (l *log) path(name string) string { return store.Join(l.root, logFolder+"/"+name) }

func (l *log) commitPath(version int64) string { return l.path(fmt.Sprintf("%020d.json", version)) }

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*:/`)

// locate returns the path that a URI in the log stands for.
func locate(root, uri string) string {
	path := uri
	if strings.Contains(uri, "%") {
		if decoded, err := url.PathUnescape(uri); err == nil {
			path = decoded
		}
	}
	switch {
	case strings.HasPrefix(uri, "/"):
		return path
	case !strings.Contains(uri, ":/") || !hasScheme.MatchString(uri):
		return store.Join(root, strings.TrimPrefix(path, "./"))
	case strings.HasPrefix(uri, "file:"):
		return "/" + strings.TrimLeft(strings.TrimPrefix(path, "file:"), "/")
	case strings.HasPrefix(uri, "s3") && strings.HasPrefix(root, "s3"):
		// s3, s3a and s3n name the same objects.
		return root[:strings.IndexByte(root, ':')] + path[strings.IndexByte(path, ':'):]
	}
	return path
}

// uriOf is the inverse of locate, for a file below the root.
func (l *log) uriOf(path string) string {
	relative, _ := store.Relative(l.root, path)
	return strings.ReplaceAll((&url.URL{Path: relative}).EscapedPath(), ":", "%3A")
}

// storeOf returns the file system of a file that the log names, which may be outside the table.
func (l *log) storeOf(location string) (store.FS, string, error) {
	if rest, ok := strings.CutPrefix(location, l.root); ok && strings.HasPrefix(rest, "/") {
		return l.fs, location, nil
	}
	return store.Beside(l.root, location, l.settings)
}

var errEmpty = errors.New("it is empty")

func unreadable(path string, err error) error {
	if _, known := errors.AsType[*sparkerr.Error](err); known || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return sparkerr.New("FAILED_READ_FILE.NO_HINT", "Cannot read %s: %w.", path, err)
}

// listing is the files of the log, from some version on.
type listing struct {
	// commits and checkpoints are in order of version. Each checkpoint is whole.
	commits     []commitFile
	checkpoints []checkpointFiles
}

type commitFile struct {
	version int64
	store.Entry
}

type checkpointFiles struct {
	version int64
	parts   []store.Entry
}

var logName = regexp.MustCompile(`^(\d{20})\.(?:(json)|checkpoint(?:\.\d{10}\.(\d{10})|(\.[^.]+))?\.(parquet|json))$`)

func (l *log) list(ctx context.Context, from int64) (found listing, _ error) {
	entries, err := store.ListFrom(ctx, l.fs, store.Join(l.root, logFolder), fmt.Sprintf("%020d", from))
	type set struct {
		version int64
		name    string
		parts   int
	}
	sets := map[set][]store.Entry{}
	for _, e := range entries {
		_, name := store.Split(e.Path)
		match := logName.FindStringSubmatch(name)
		if match == nil {
			continue
		}
		version, tooLarge := strconv.ParseInt(match[1], 10, 64)
		if match[2] != "" && tooLarge == nil {
			found.commits = append(found.commits, commitFile{version, e})
		} else if e.Size > 0 && tooLarge == nil {
			parts, _ := strconv.Atoi(match[3])
			key := set{version, match[4] + match[5], parts}
			sets[key] = append(sets[key], e)
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(sets), func(a, b set) int {
		return cmp.Or(cmp.Compare(a.version, b.version), b.parts-a.parts, strings.Compare(a.name, b.name))
	}) {
		if len(sets[key]) == max(1, key.parts) {
			found.checkpoints = append(found.checkpoints, checkpointFiles{key.version, sets[key]})
		}
	}
	return found, unreadable(l.path(""), err)
}

// last returns the latest version, or -1 if there is none.
func (f listing) last() int64 {
	version := int64(-1)
	if n := len(f.commits); n > 0 {
		version = f.commits[n-1].version
	}
	if n := len(f.checkpoints); n > 0 {
		version = max(version, f.checkpoints[n-1].version)
	}
	return version
}

// segment is the files that make up a version: a checkpoint, unless its version is -1, and the commits after it.
type segment struct {
	version    int64
	checkpoint checkpointFiles
	commits    []store.Entry
}

// segmentOf returns a segment whose version is -1 if there is no table.
func (l *log) segmentOf(ctx context.Context, version int64) (segment, error) {
	// The hint spares listing a long log. It may be missing, wrong or half written.
	var hint struct{ Version int64 }
	if data, err := store.ReadFile(ctx, l.fs, l.path("_last_checkpoint")); err == nil && json.Unmarshal(data, &hint) == nil &&
		hint.Version > 0 && (version == newest || hint.Version <= version) {
		if found, err := l.list(ctx, hint.Version); err == nil && found.checkpoints != nil {
			if s, err := l.segmentIn(found, version); err == nil {
				return s, nil
			}
		}
	}
	found, err := l.list(ctx, 0)
	if err != nil {
		return segment{}, err
	}
	s, err := l.segmentIn(found, version)
	if err == nil {
		return s, nil
	}
	// A listing can miss a commit that appears while it is made, and yet have the next.
	if found, err = l.list(ctx, 0); err != nil {
		return segment{}, err
	}
	return l.segmentIn(found, version)
}

func (l *log) segmentIn(found listing, version int64) (segment, error) {
	s := segment{version: version, checkpoint: checkpointFiles{version: -1}}
	if version == newest || found.last() < 0 {
		s.version = found.last()
	} else if version > found.last() {
		return s, sparkerr.New("DELTA_VERSION_NOT_FOUND",
			"Cannot time travel to version %d of the Delta table %s, whose latest is %d.", version, l.root, found.last())
	}
	for _, c := range found.checkpoints {
		if c.version <= s.version {
			s.checkpoint = c
		}
	}
	next := s.checkpoint.version + 1
	for _, c := range found.commits {
		if c.version == next && next <= s.version {
			s.commits, next = append(s.commits, c.Entry), next+1
		}
	}
	if next == 0 && s.version >= 0 {
		return s, sparkerr.New("DELTA_TRUNCATED_TRANSACTION_LOG",
			"Cannot rebuild version %d of the Delta table %s: its log has neither version 0 nor a checkpoint before that version.",
			s.version, l.root)
	} else if next <= s.version {
		return s, sparkerr.New("DELTA_VERSIONS_NOT_CONTIGUOUS",
			"The log of the Delta table %s has a gap: version %d is missing.", l.root, next)
	}
	return s, nil
}

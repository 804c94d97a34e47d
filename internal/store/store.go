// Package store is the file systems that sources read and write.
//
// It asks only for what an object store can do: to list, to read from an offset, to make one
// finished file appear at once, and to remove. Paths are absolute, with forward slashes.
package store

import (
	"cmp"
	"context"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/sparkerr"
)

// Entry is a file or a folder.
type Entry struct {
	Path string
	Size int64
	// Modified is zero for a file that a table's log names, since a copy of the table has other times.
	Modified time.Time
	Dir      bool
	// Link marks a symbolic link; the other fields describe what it points to.
	Link bool
	// Version tells a remote file from others that have had its path.
	Version string
}

// ErrChanged says that a file is no longer the one that was listed.
var ErrChanged = errors.New("the file has changed since it was listed")

// FS is a file system. What does not exist gives fs.ErrNotExist.
type FS interface {
	Stat(ctx context.Context, path string) (Entry, error)
	// List returns what is in dir, and in each folder below it that enter accepts, sorted by name in each.
	List(ctx context.Context, dir string, enter func(Entry) bool) ([]Entry, error)
	// Open reads file from offset to its listed size. The reader may be closed during a Read.
	Open(ctx context.Context, file Entry, offset int64) (io.ReadCloser, error)
	// ReadAt fills p with the bytes of file from offset on.
	ReadAt(ctx context.Context, file Entry, p []byte, offset int64) error
	// Remote reports whether each call is a request, and the paths mean nothing to DuckDB.
	Remote() bool
	// URI returns the name that input_file_name gives for path.
	URI(path string) string

	// Stage returns an empty local folder that readers pass over, from which files can be published
	// at target, or with inside, below it. Calling done removes it.
	Stage(ctx context.Context, target string, inside bool, tempDir string) (dir string, done func(), err error)
	// Publish moves a local file or folder to path, where it appears whole or not at all.
	// Without replace, a path that exists gives fs.ErrExist. A store that cannot publish a
	// folder at once gives errors.ErrUnsupported.
	Publish(ctx context.Context, local, path string, replace bool) error
	// Remove removes those of the files that exist, and the folders below root that this leaves empty.
	Remove(ctx context.Context, root string, files []string) error
	// Lock waits until no other process holds dir in a way that conflicts, where the store can tell.
	Lock(ctx context.Context, dir string, exclusive bool) (unlock func(), err error)
}

// Surveyor is an FS that can find many files in less time than it takes to Stat each.
type Surveyor interface {
	// Survey returns the files at some of the paths.
	Survey(ctx context.Context, paths []string) []Entry
}

// Driver is For, for the paths of one scheme.
type Driver func(path string, settings map[string]string) (FS, string, error)

var drivers = map[string]Driver{"https": openWeb}

// packages has the one that registers each scheme.
var packages = map[string]string{"s3": "s3", "s3a": "s3", "gs": "gcs", "abfs": "azure", "abfss": "azure", "wasb": "azure", "wasbs": "azure"}

// Register adds a scheme. Only a package's init function may call it.
func Register(scheme string, driver Driver) { drivers[scheme] = driver }

// IsRemote reports whether a path that a user gave is not on this machine.
func IsRemote(path string) bool {
	return strings.Contains(path, "://") && !strings.HasPrefix(path, "file:") && scheme.MatchString(path)
}

var scheme = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]+)://`)

// For returns the file system of a path that a user gave, and the path in that system's form.
func For(path string, settings map[string]string) (FS, string, error) {
	if path == "" {
		return nil, "", sparkerr.New("PATH_NOT_FOUND", "The path is empty.")
	}
	if path == "-" {
		path = cmp.Or(settings[conf.StandardInput.Key], path)
	}
	if strings.HasPrefix(path, "file:///") || strings.HasPrefix(path, "file:/") && !strings.HasPrefix(path, "file://") {
		path = strings.TrimPrefix(path, "file:")
	} else if match := scheme.FindStringSubmatch(path); match != nil {
		name := strings.ToLower(match[1])
		if driver := drivers[name]; driver != nil {
			return driver(path, settings)
		} else if pkg := packages[name]; pkg != "" {
			return nil, "", sparkerr.New(sparkerr.NotSupported,
				`To use paths that start with %s, add this to the program: import _ "github.com/iskra-data/iskra/%s"`, match[0], pkg)
		}
		return nil, "", sparkerr.Unsupported("paths that start with %s", match[0])
	}
	if dir := settings[conf.WorkingDirectory.Key]; dir != "" && !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	path, err := filepath.Abs(path)
	return Local{}, filepath.ToSlash(path), err
}

// Split returns the folder that holds path, and its name there. The root has no name.
func Split(path string) (dir, name string) {
	i := strings.LastIndexByte(path, '/')
	if i < 0 || strings.HasSuffix(path[:i], ":/") {
		return path, ""
	}
	return path[:max(i, 1)], path[i+1:]
}

// Join returns the path of a name in dir.
func Join(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// Relative returns the part of path that follows dir, and whether path lies below dir.
func Relative(dir, path string) (string, bool) { return strings.CutPrefix(path, Join(dir, "")) }

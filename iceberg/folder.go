package iceberg

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	ice "github.com/apache/iceberg-go/table"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/internal/table/lake"
	"github.com/iskra-data/iskra/sparkerr"
)

const (
	metadataFolder = "metadata"
	hintFile       = "version-hint.text"
)

// folder is a table with no catalog, in the layout that Iceberg calls Hadoop's: to commit is to create metadata/vN.metadata.json.
// Its root may also be one metadata file, which can only be read.
type folder struct {
	fs       store.FS
	root     string
	settings map[string]string
	tempDir  string
	// name is set for a table of a Hadoop catalog.
	name string
}

func folderAt(env table.Env, location string, settings map[string]string) (*folder, error) {
	from, root, err := store.For(location, settings)
	return &folder{fs: from, root: strings.TrimRight(root, "/"), settings: settings, tempDir: env.TempDir}, err
}

var (
	metadataFile = regexp.MustCompile(`\.metadata\.json(\.gz)?$`)
	numberedFile = regexp.MustCompile(`/v(\d+)(\.gz)?\.metadata\.json(\.gz)?$`)
)

func isMetadataFile(path string) bool { return metadataFile.MatchString(path) }

// numberOf returns 0 for a file that a catalog has named.
func numberOf(path string) (n int) {
	if match := numberedFile.FindStringSubmatch(path); match != nil {
		n, _ = strconv.Atoi(match[1])
	}
	return n
}

func (f *folder) path(name string) string {
	return store.Join(store.Join(f.root, metadataFolder), name)
}

func (f *folder) missing() error {
	if f.name != "" {
		return noTable(f.name)
	}
	return sparkerr.New("PATH_NOT_FOUND", "Path does not exist: there is no Iceberg table at %s.", f.root)
}

// latest returns the path of the current metadata file, or "". The hint may lag, so it counts only where no file has a number.
func (f *folder) latest(ctx context.Context) (path string, _ error) {
	if isMetadataFile(f.root) {
		return f.root, nil
	}
	listed, err := store.ListFrom(ctx, f.fs, store.Join(f.root, metadataFolder), "")
	for _, e := range listed {
		if isMetadataFile(e.Path) && numberOf(e.Path) >= numberOf(path) {
			path = e.Path
		}
	}
	if err != nil || path == "" || numberOf(path) > 0 {
		return path, err
	}
	hint, err := store.ReadFile(ctx, f.fs, f.path(hintFile))
	if errors.Is(err, fs.ErrNotExist) {
		// The newest file may be of a commit that the catalog turned down.
		return "", sparkerr.Unsupported("the folder of the Iceberg table %s, whose current version only its catalog knows; "+
			"use the catalog, or read one metadata file, such as %s", f.root, path)
	}
	for _, e := range listed {
		if metadataFile.ReplaceAllString(e.Path, "") == f.path(strings.TrimSpace(string(hint))) {
			return e.Path, nil
		}
	}
	return "", errors.Join(err, fmt.Errorf("%s names no metadata file", hintFile))
}

func (f *folder) load(ctx context.Context) (*version, error) {
	path, err := f.latest(ctx)
	if err != nil || path == "" {
		return nil, unreadable(f.root, err)
	}
	data, err := store.ReadFile(ctx, f.fs, path)
	if errors.Is(err, fs.ErrNotExist) && path == f.root {
		return nil, nil
	} else if err != nil {
		return nil, unreadable(path, err)
	}
	if strings.HasSuffix(path, ".gz") || strings.HasSuffix(path, ".gz.metadata.json") {
		text, err := gzip.NewReader(bytes.NewReader(data))
		if err == nil {
			data, err = io.ReadAll(text)
		}
		if err != nil {
			return nil, unreadable(path, err)
		}
	}
	v, err := parseVersion(data, path, f.settings)
	if err != nil {
		return nil, unreadable(path, err)
	}
	// Whoever wrote a remote table must not have this machine's files read as its rows.
	if f.fs.Remote() {
		_, _, err = store.Beside(f.root, v.Location(), f.settings)
	}
	return v, err
}

func (f *folder) stage(_ context.Context, d *design) (*version, error) {
	if d.location != "" || isMetadataFile(f.root) {
		return nil, sparkerr.Unsupported("a location for the Iceberg table %s other than its own folder", f.root)
	}
	m, err := ice.NewMetadata(d.schema, &d.spec, ice.UnsortedSortOrder, f.root, d.properties)
	return &version{Metadata: m, settings: f.settings}, err
}

// checkWritable refuses a table whose next version another writer would not look for here.
func (f *folder) checkWritable(v *version) error {
	if isMetadataFile(f.root) || numberOf(v.file) == 0 {
		return sparkerr.Unsupported("writing to the Iceberg table %s by way of a metadata file; use its catalog or its folder", f.root)
	} else if codec := v.Properties().Get(ice.MetadataCompressionKey, "none"); !strings.EqualFold(codec, "none") {
		return sparkerr.Unsupported("writing to the Iceberg table %s, whose %s is %s", f.root, ice.MetadataCompressionKey, codec)
	}
	return nil
}

func (f *folder) commit(ctx context.Context, on *version, updates []ice.Update) error {
	next, err := ice.UpdateTableMetadata(on.Metadata, updates, on.file)
	if err != nil {
		return err
	}
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	number := numberOf(on.file) + 1
	path := f.path(fmt.Sprintf("v%d.metadata.json", number))
	if err := f.checkWritable(&version{Metadata: next, file: path}); err != nil {
		return err
	}
	// Old metadata files may have been deleted, so a free name does not show that the version is new.
	if latest, err := f.latest(ctx); err != nil {
		return err
	} else if latest != on.file {
		return ice.ErrCommitFailed
	}
	stage, done, err := f.fs.Stage(ctx, f.root, true, f.tempDir)
	if err != nil {
		return err
	}
	defer done()
	if won, err := lake.Claim(ctx, f.fs, stage, path, data); err != nil {
		return err
	} else if !won {
		return ice.ErrCommitFailed
	}
	// The commit stands. Readers go on from a hint that is old.
	_ = store.WriteFile(context.WithoutCancel(ctx), f.fs, stage, f.path(hintFile), []byte(strconv.Itoa(number)), true)
	return nil
}

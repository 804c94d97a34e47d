package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
)

// action is a line of a commit, or a row of a checkpoint. One field is set, or none for a kind that needs no reader.
type action struct {
	CommitInfo *commitInfo `json:"commitInfo,omitempty"`
	Protocol   *protocol   `json:"protocol,omitempty"`
	Metadata   *metadata   `json:"metaData,omitempty"`
	Txn        *appVersion `json:"txn,omitempty"`
	Domain     *domain     `json:"domainMetadata,omitempty"`
	Add        *file       `json:"add,omitempty"`
	Remove     *file       `json:"remove,omitempty"`
	CDC        *file       `json:"cdc,omitempty"`
	Sidecar    *sidecar    `json:"sidecar,omitempty"`
}

// commitInfo may hold any JSON, so its other fields are read only where they are needed.
type commitInfo map[string]json.RawMessage

// infoField returns the zero value for a field that is missing or of another type.
func infoField[T any](info *commitInfo, name string) (value T) {
	if info != nil {
		_ = json.Unmarshal((*info)[name], &value)
	}
	return value
}

type metadata struct {
	ID          string `json:"id"`
	Name        string `json:"name,omitempty"`
	Description string `json:"description,omitempty"`
	Format      struct {
		Provider string            `json:"provider"`
		Options  map[string]string `json:"options"`
	} `json:"format"`
	Schema           string            `json:"schemaString"`
	PartitionColumns []string          `json:"partitionColumns"`
	Properties       map[string]string `json:"configuration"`
	Created          int64             `json:"createdTime,omitempty"`
}

// appVersion is the latest of an application's idempotent writes.
type appVersion struct {
	App     string `json:"appId"`
	Version int64  `json:"version"`
	Updated int64  `json:"lastUpdated,omitempty"`
}

type domain struct {
	Name    string `json:"domain"`
	Value   string `json:"configuration"`
	Removed bool   `json:"removed"`
}

type sidecar struct {
	Path string `json:"path"`
	Size int64  `json:"sizeInBytes"`
}

// file is an add, a remove or a cdc action. Times are in milliseconds.
type file struct {
	Path       string             `json:"path"`
	Partition  map[string]*string `json:"partitionValues,omitzero"`
	Size       *int64             `json:"size,omitempty"`
	Modified   *int64             `json:"modificationTime,omitempty"`
	Deleted    int64              `json:"deletionTimestamp,omitempty"`
	DataChange bool               `json:"dataChange"`
	Extended   bool               `json:"extendedFileMetadata,omitempty"`
	Vector     *deletionVector    `json:"deletionVector,omitempty"`
	details

	// location is the Path, decoded and made absolute.
	location string
	// checkpoint, if set, still has the details.
	checkpoint *checkpoint
}

// details is the bulk of an add action, which a plain scan does not need.
type details struct {
	Stats      string             `json:"stats,omitempty"`
	Tags       map[string]*string `json:"tags,omitempty"`
	BaseRowID  *int64             `json:"baseRowId,omitempty"`
	RowVersion *int64             `json:"defaultRowCommitVersion,omitempty"`
	Clustering string             `json:"clusteringProvider,omitempty"`
}

// fileKey tells apart the states of a file, each of which has its own deleted rows.
type fileKey struct{ location, vector string }

func (f *file) key() fileKey {
	if v := f.Vector; v != nil && v.Offset != nil {
		return fileKey{f.location, v.Storage + v.Where + "@" + strconv.Itoa(int(*v.Offset))}
	} else if v != nil {
		return fileKey{f.location, v.Storage + v.Where}
	}
	return fileKey{location: f.location}
}

// readActions returns those of each of some JSON files.
func (l *log) readActions(ctx context.Context, env table.Env, entries []store.Entry) ([][]action, error) {
	// A long commit is parsed in pieces, on several threads.
	const pieceBytes = 256 << 10
	actions, waiting := make([][]action, len(entries)), env
	if l.fs.Remote() {
		waiting.Threads = store.Requests
	}
	return actions, table.InParallel(ctx, waiting, len(entries), func(ctx context.Context) func(int) error {
		return func(i int) error {
			data, err := store.ReadAll(ctx, l.fs, entries[i])
			var pieces [][]byte
			for len(data) > 0 {
				end := min(len(data), pieceBytes)
				rest, _, _ := bytes.Cut(data[end:], []byte("\n"))
				pieces, data = append(pieces, data[:end+len(rest)]), data[end+len(rest):]
			}
			parsed := make([][]action, len(pieces))
			if err == nil {
				err = table.InParallel(ctx, env, len(pieces), func(context.Context) func(int) error {
					return func(n int) (err error) { parsed[n], err = l.parseActions(pieces[n]); return err }
				})
			}
			actions[i] = slices.Concat(parsed...)
			if err == nil && len(actions[i]) == 0 {
				err = errEmpty
			}
			return unreadable(entries[i].Path, err)
		}
	})
}

func (l *log) parseActions(lines []byte) (actions []action, _ error) {
	for line := range bytes.Lines(lines) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		var a action
		if err := json.Unmarshal(line, &a); err != nil {
			return nil, err
		}
		for _, f := range []*file{a.Add, a.Remove, a.CDC} {
			if f != nil {
				f.location = locate(l.root, f.Path)
			}
		}
		actions = append(actions, a)
	}
	return actions, nil
}

func encodeActions(actions []action) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	for _, a := range actions {
		if err := encoder.Encode(a); err != nil {
			return nil, err
		}
	}
	return data.Bytes(), nil
}

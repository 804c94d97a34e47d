package files

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/kernel/csv"
	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// sinkLogName is the folder in which a streaming query's file sink logs what each batch has committed.
const sinkLogName = "_spark_metadata"

// committedBySink returns those of the entries below dir that the sink's log has, or all of them
// if dir is no sink. A task that failed or ran twice leaves files that are not in the log.
func committedBySink(ctx context.Context, files store.FS, dir string, entries []store.Entry) ([]store.Entry, error) {
	log := store.Join(dir, sinkLogName)
	if !slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Dir && e.Path == log }) {
		return entries, nil
	}
	batches, err := sinkBatches(ctx, files, log)
	if err != nil {
		return nil, err
	}
	present := make(map[string]store.Entry, len(entries))
	for _, e := range entries {
		present[WithoutScheme(e.Path)] = e
	}
	var committed []store.Entry
	for _, batch := range batches {
		paths, err := readSinkBatch(ctx, batch)
		if err != nil {
			return nil, batch.Failed(err)
		}
		for _, path := range paths {
			e, ok := present[WithoutScheme(path)]
			if !ok {
				// The batch may have ended since the folder was listed, so this is the error that lists it again.
				return nil, sparkerr.New("FAILED_READ_FILE.FILE_NOT_EXIST", "The log %s of a streaming query names %s, "+
					"which is not in %s. To read the files regardless of the log, name them with a glob.", batch.Path, path, dir)
			}
			committed = append(committed, e)
		}
	}
	return committed, nil
}

// sinkBatches returns the files of a log that count: the last one that is compacted, and those after it.
func sinkBatches(ctx context.Context, files store.FS, log string) ([]*format.File, error) {
	entries, err := files.List(ctx, log, func(store.Entry) bool { return false })
	if err != nil {
		return nil, err
	}
	byNumber, first, last := map[int64]store.Entry{}, int64(0), int64(-1)
	for _, e := range entries {
		_, name := store.Split(e.Path)
		digits, compacted := strings.CutSuffix(name, ".compact")
		if number, ok := csv.ParseInt(digits); ok {
			byNumber[number], last = e, max(last, number)
			if compacted {
				first = max(first, number)
			}
		}
	}
	var batches []*format.File
	for number := first; number <= last; number++ {
		e, ok := byNumber[number]
		if !ok {
			return nil, sparkerr.New("FAILED_READ_FILE.NO_HINT", "The log %s of a streaming query lacks the batch %d.", log, number)
		}
		batches = append(batches, &format.File{Entry: e, FS: files})
	}
	return batches, nil
}

// readSinkBatch returns the paths in a file of the log, which has a version and then a line of JSON for each.
func readSinkBatch(ctx context.Context, batch *format.File) ([]string, error) {
	r, done, err := batch.Open(ctx, 0, nil)
	if err != nil {
		return nil, err
	}
	defer done()
	lines := bufio.NewScanner(r)
	if !lines.Scan() || lines.Text() != "v1" {
		return nil, cmp.Or(lines.Err(), errors.New("it is not version 1 of a streaming sink's log"))
	}
	var paths []string
	for lines.Scan() {
		var line struct{ Path string }
		if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
			return nil, err
		}
		path, err := url.PathUnescape(line.Path)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, lines.Err()
}

// WithoutScheme returns the path in a URI.
func WithoutScheme(uri string) string {
	if _, rest, ok := strings.Cut(uri, "://"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		return "/" + rest
	}
	return strings.TrimPrefix(uri, "file:")
}

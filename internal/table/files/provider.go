// Package files is the provider of the tables that are plain files, alone or in folders.
//
// It lists the files, finds partition columns in the folders' names, and commits writes.
// A format (see package format) reads and writes the files themselves.
package files

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// Provider is the [table.Provider] of plain files.
type Provider struct{}

// Accepts takes every name, so that Open can say which formats there are.
func (Provider) Accepts(string) bool { return true }

func (Provider) IsEmpty(ctx context.Context, env table.Env, location string, options map[string]string) (bool, error) {
	files, path, err := store.For(location, StoreSettings(env.Conf.Values, options))
	if err != nil {
		return false, err
	}
	entry, err := files.Stat(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	var entries []store.Entry
	if err == nil && entry.Dir {
		entries, err = files.List(ctx, path, func(store.Entry) bool { return false })
	}
	if err != nil {
		return false, sparkerr.New("TASK_WRITE_FAILED", "Cannot look into %s: %w.", location, err)
	}
	return entry.Dir && len(entries) == 0, nil
}

// Remove and Move need no store, since a warehouse is a local folder.
func (Provider) Remove(location string) error { return os.RemoveAll(location) }

func (Provider) Move(from, to string) error {
	_ = os.Remove(to) // it is empty, if it is there
	if _, err := os.Lstat(from); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return os.Rename(from, to)
}

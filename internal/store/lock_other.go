//go:build !unix

package store

import (
	"context"
	"os"
	"time"
)

// Lock does not wait, since folders cannot be locked here.
func (Local) Lock(context.Context, string, bool) (func(), error) { return func() {}, nil }

// abandoned reports whether a staging folder is older than any write that could still be running.
func abandoned(dir string) bool {
	info, err := os.Stat(dir)
	return err == nil && time.Since(info.ModTime()) > 7*24*time.Hour
}

package files

import "github.com/iskra-data/iskra/internal/store"

// WrapStore passes the file system of every write through wrap, until restore is called.
func WrapStore(wrap func(store.FS) store.FS) (restore func()) {
	storeFor = func(path string, settings map[string]string) (store.FS, string, error) {
		files, path, err := store.For(path, settings)
		return wrap(files), path, err
	}
	return func() { storeFor = store.For }
}

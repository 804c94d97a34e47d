package files

import (
	"cmp"
	"maps"
	"strings"

	"github.com/iskra-data/iskra/internal/format"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// StoreOptions returns those options that are settings of a file system, such as fs.s3a.endpoint.
func StoreOptions(given map[string]string) (found map[string]string) {
	for name, value := range given {
		if strings.HasPrefix(name, "fs.") {
			if found == nil {
				found = map[string]string{}
			}
			found[name] = value
		}
	}
	return found
}

// StoreSettings returns the settings for the file system of a read or write, whose options override the session's.
func StoreSettings(session, given map[string]string) map[string]string {
	settings := map[string]string{}
	maps.Copy(settings, session)
	maps.Copy(settings, StoreOptions(given))
	return settings
}

// WithStoreOptions returns env with the settings that options give its file systems.
func WithStoreOptions(env table.Env, given format.Options) (table.Env, error) {
	if StoreOptions(given) == nil {
		return env, nil
	}
	if name := cmp.Or(given.Get("fs.defaultFS"), given.Get("fs.default.name"), "file:"); !strings.HasPrefix(name, "file:") {
		return env, sparkerr.Unsupported("any file system but file:/// for the option fs.defaultFS; give each path its scheme")
	}
	own := *env.Conf
	own.Values = StoreSettings(own.Values, given)
	// The same path can name other files on another endpoint.
	env.Conf, env.Lookups = &own, nil
	return env, nil
}

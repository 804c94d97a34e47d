package objects

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/sparkerr"
)

// Settings is those of one Hadoop connector, by their names after its prefix.
type Settings struct {
	prefix string
	values map[string]string
	// unread has the names that have not been asked for.
	unread map[string]bool
}

// SettingsOf finds those with one of the prefixes, which later ones override. A key without spark.hadoop. comes before one with it.
func SettingsOf(session map[string]string, prefixes ...string) *Settings {
	s := &Settings{prefix: prefixes[len(prefixes)-1], values: map[string]string{}, unread: map[string]bool{}}
	for _, prefix := range prefixes {
		for _, start := range []string{"spark.hadoop." + prefix, prefix} {
			for key, value := range session {
				if name, ok := strings.CutPrefix(key, start); ok && strings.TrimSpace(value) != "" {
					name = strings.ToLower(name)
					s.values[name], s.unread[name] = strings.TrimSpace(value), true
				}
			}
		}
	}
	return s
}

// Get returns the first of some settings that has a value.
func (s *Settings) Get(names ...string) (value string) {
	for _, name := range slices.Backward(names) {
		delete(s.unread, name)
		if s.values[name] != "" {
			value = s.values[name]
		}
	}
	return value
}

// Check refuses a setting that has not been asked for, unless it is harmless.
func (s *Settings) Check(harmless func(name, value string) bool) error {
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		if strings.Contains(s.values[name], "${") {
			return sparkerr.Unsupported("Hadoop's ${…} variables in the setting %s%s", s.prefix, name)
		} else if s.unread[name] && !harmless(name, s.values[name]) {
			return sparkerr.Unsupported("the setting %s%s", s.prefix, name)
		}
	}
	return nil
}

// StartsWithAny ignores letter case.
func StartsWithAny(name string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix))
	})
}

// Clients holds the latest few, so that queries share connections and credentials.
type Clients[T any] struct {
	mu       sync.Mutex
	byConfig map[string]*T
}

// For returns the client for a configuration and the variables of the environment with some prefixes.
func (c *Clients[T]) For(config any, variables []string, create func() *T) *T {
	key := fmt.Sprintf("%q %q", config, slices.DeleteFunc(os.Environ(), func(v string) bool { return !StartsWithAny(v, variables) }))
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byConfig[key] == nil {
		if c.byConfig == nil || len(c.byConfig) >= 32 {
			c.byConfig = map[string]*T{}
		}
		c.byConfig[key] = create()
	}
	return c.byConfig[key]
}

// NewTransport returns one that keeps enough connections, gives up on a silent server, and passes bytes on as they are stored.
func NewTransport() *http.Transport {
	return &http.Transport{Proxy: http.ProxyFromEnvironment, DisableCompression: true, MaxIdleConnsPerHost: 4 * store.Requests,
		TLSHandshakeTimeout: store.Patience, ResponseHeaderTimeout: store.Patience, IdleConnTimeout: store.Patience}
}

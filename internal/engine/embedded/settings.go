//go:build cgo

package embedded

import (
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/conf"
	"github.com/iskra-data/iskra/internal/plan"
	"github.com/iskra-data/iskra/internal/plan/build"
	"github.com/iskra-data/iskra/internal/secret"
	"github.com/iskra-data/iskra/internal/sql/optimizer"
)

// newSettings checks a session's settings. The result never changes.
func newSettings(values map[string]string) (*conf.Query, error) {
	for key, value := range values {
		if err := conf.Check(key, value); err != nil {
			return nil, err
		}
	}
	if err := optimizer.CheckExcluded(values[conf.ExcludedRules.Key]); err != nil {
		return nil, err
	}
	return conf.New(maps.Clone(values))
}

// change replaces the session's settings with a changed copy.
func (s *session) change(edit func(values map[string]string)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	values := map[string]string{}
	maps.Copy(values, s.settings.Values)
	edit(values)
	changed, err := newSettings(values)
	if err == nil {
		s.settings = changed
	}
	return err
}

func (c command) set(s *plan.Set) (plan.Relation, error) {
	if s.Value != nil {
		if err := c.change(func(values map[string]string) { values[s.Key] = *s.Value }); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	settings := c.settings
	c.mu.Unlock()
	keys := []string{s.Key}
	if s.Key == "" {
		keys = slices.Sorted(maps.Keys(settings.Values))
	}
	var rows [][]any
	for _, key := range keys {
		value, ok := settings.Lookup(key)
		if !ok {
			value = "<undefined>"
		} else if s.SQL != "" && s.Value == nil {
			value = secret.Redact(key, value)
		}
		rows = append(rows, []any{key, value})
	}
	return build.Rows(build.TextColumns("key", "value"), rows...), nil
}

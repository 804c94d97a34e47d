package delta

import (
	"context"
	"maps"
	"slices"

	"github.com/iskra-data/iskra/internal/store"
	"github.com/iskra-data/iskra/internal/table"
	"github.com/iskra-data/iskra/sparkerr"
)

// state is what the actions up to a version add up to. It does not change.
type state struct {
	segment
	protocol *protocol
	metadata *metadata
	apps     map[string]*appVersion
	domains  map[string]*domain
	// files is in the order in which they were added.
	files []*file
	// removed has the tombstones since the checkpoint. Those before it are read only when they are needed.
	removed map[fileKey]*file
	base    *checkpoint
}

// load returns a version, or nil if there is no table. It builds on the last state of that table, where it can.
func (l *log) load(ctx context.Context, env table.Env, version int64) (*state, error) {
	wanted, err := l.segmentOf(ctx, version)
	if err != nil || wanted.version < 0 {
		return nil, err
	}
	s := l.provider.recent(l.root)
	if s == nil || !s.leadsTo(wanted) {
		s = &state{apps: map[string]*appVersion{}, domains: map[string]*domain{}, removed: map[fileKey]*file{}}
		if err := l.readCheckpoint(ctx, env, wanted.checkpoint, s); err != nil {
			return nil, err
		}
	} else if len(s.commits) == len(wanted.commits) {
		return s, nil
	}
	commits, err := l.readActions(ctx, env, wanted.commits[len(s.commits):])
	if err != nil {
		return nil, err
	}
	s = s.after(commits)
	s.segment = wanted
	if s.protocol == nil || s.metadata == nil {
		return nil, sparkerr.New("DELTA_STATE_RECOVER_ERROR",
			"The log of the Delta table %s has no protocol or no metadata at version %d.", l.root, s.version)
	}
	if err := s.protocol.checkReadable(l.root); err != nil {
		return nil, err
	}
	if version == newest {
		l.provider.remember(l.root, s)
	}
	return s, nil
}

func (s *state) leadsTo(later segment) bool {
	same := func(a, b store.Entry) bool {
		return a.Path == b.Path && a.Size == b.Size && a.Modified.Equal(b.Modified) && a.Version == b.Version
	}
	return slices.EqualFunc(s.checkpoint.parts, later.checkpoint.parts, same) && len(s.commits) <= len(later.commits) &&
		slices.EqualFunc(s.commits, later.commits[:len(s.commits)], same)
}

// after returns the state that some commits lead to, as yet without its segment.
func (s *state) after(commits [][]action) *state {
	next := *s
	next.apps, next.domains, next.removed = maps.Clone(s.apps), maps.Clone(s.domains), maps.Clone(s.removed)
	var added []*file
	// latest has the last add of each path.
	latest, gone := map[string]*file{}, map[fileKey]bool{}
	for _, actions := range commits {
		for _, a := range actions {
			next.note(a)
			if f := a.Add; f != nil {
				added, latest[f.location] = append(added, f), f
				delete(next.removed, f.key())
				delete(gone, f.key())
			} else if f := a.Remove; f != nil {
				next.removed[f.key()], gone[f.key()] = f, true
			}
		}
	}
	if len(latest)+len(gone) > 0 {
		next.files = slices.DeleteFunc(slices.Concat(s.files, added), func(f *file) bool {
			last := latest[f.location]
			return last != nil && last != f || len(gone) > 0 && gone[f.key()]
		})
	}
	return &next
}

// note takes in an action that is not about a file.
func (s *state) note(a action) {
	switch {
	case a.Protocol != nil:
		s.protocol = a.Protocol
	case a.Metadata != nil:
		s.metadata = a.Metadata
	case a.Txn != nil:
		s.apps[a.Txn.App] = a.Txn
	case a.Domain != nil && a.Domain.Removed:
		delete(s.domains, a.Domain.Name)
	case a.Domain != nil:
		s.domains[a.Domain.Name] = a.Domain
	}
}

// tombstones returns the files that were removed after a moment, and have not come back.
func (l *log) tombstones(ctx context.Context, env table.Env, s *state, since int64) ([]*file, error) {
	all := maps.Clone(s.removed)
	if s.base != nil {
		older, err := l.checkpointTombstones(ctx, env, s.base)
		if err != nil {
			return nil, err
		}
		for _, f := range older {
			if all[f.key()] == nil {
				all[f.key()] = f
			}
		}
	}
	for _, f := range s.files {
		delete(all, f.key())
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(all)), func(f *file) bool { return f.Deleted <= since }), nil
}

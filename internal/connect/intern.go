package connect

import (
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"weak"

	"google.golang.org/protobuf/proto"
)

// Interner remembers what messages were decoded to, for as long as anything else, such as a cache
// or a view, holds the result. It holds the latest few itself. The zero Interner is ready for use.
type Interner struct {
	mu      sync.Mutex
	entries map[[sha256.Size]byte]func() any
	sweepAt int
	// recent has the oldest first.
	recent []retained
}

// retained is a value that an Interner holds, and the size of its message.
type retained struct {
	value any
	bytes int
}

// An Interner holds at most this many values, whose messages have at most this many bytes in all.
const (
	maxRecent      = 64
	maxRecentBytes = 8 << 20
)

// Intern returns what decode returned for an equal message, and calls it if that is forgotten.
func Intern[T any](in *Interner, m proto.Message, decode func() (*T, error)) (*T, error) {
	wire, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	if err != nil {
		return nil, err
	}
	key := sha256.Sum256(wire)
	if known := intern[T](in, key, nil, 0); known != nil {
		return known, nil
	}
	fresh, err := decode()
	if err != nil {
		return nil, err
	}
	return intern(in, key, fresh, len(wire)), nil
}

// intern returns the value under key. If there is none, it stores fresh, which may be nil.
func intern[T any](in *Interner, key [sha256.Size]byte, fresh *T, bytes int) *T {
	in.mu.Lock()
	defer in.mu.Unlock()
	if get := in.entries[key]; get != nil {
		if known, ok := get().(*T); ok {
			return known
		}
	}
	if fresh == nil {
		return nil
	}
	if in.entries == nil {
		in.entries = map[[sha256.Size]byte]func() any{}
	}
	if len(in.entries) >= in.sweepAt {
		maps.DeleteFunc(in.entries, func(_ [sha256.Size]byte, get func() any) bool { return get() == nil })
		in.sweepAt = 2*len(in.entries) + maxRecent
	}
	pointer := weak.Make(fresh)
	in.entries[key] = func() any {
		if value := pointer.Value(); value != nil {
			return value
		}
		return nil
	}
	in.retain(retained{fresh, bytes})
	return fresh
}

func (in *Interner) retain(r retained) {
	if r.bytes > maxRecentBytes {
		return
	}
	in.recent = append(in.recent, r)
	total := 0
	for i, r := range slices.Backward(in.recent) {
		total += r.bytes
		if total > maxRecentBytes || len(in.recent)-i > maxRecent {
			in.recent = slices.Delete(in.recent, 0, i+1)
			return
		}
	}
}

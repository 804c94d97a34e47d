package plan

import (
	"context"
	"sync"
)

// Pin remembers what an engine found out about a node, so that later actions agree with the first.
type Pin struct {
	mu    sync.Mutex
	value any
	// finding, if not nil, is closed when the caller that is looking for the value has done so.
	finding chan struct{}
}

// Once returns the pinned value, calling find if there is none. A failure is not remembered.
// While another caller's find runs, it waits for that or for the end of ctx.
func Once[T any](ctx context.Context, p *Pin, find func() (T, error)) (value T, err error) {
	for {
		p.mu.Lock()
		value, found := p.value.(T)
		finding := p.finding
		if !found && finding == nil {
			p.finding = make(chan struct{})
			p.mu.Unlock()
			break
		}
		p.mu.Unlock()
		if found {
			return value, nil
		}
		select {
		case <-finding:
		case <-ctx.Done():
			return value, context.Cause(ctx)
		}
	}
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		close(p.finding)
		p.finding = nil
	}()
	if value, err = find(); err == nil {
		p.Set(value)
	}
	return value, err
}

// IsSet reports whether a value is pinned.
func (p *Pin) IsSet() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.value != nil
}

// Set replaces the pinned value.
func (p *Pin) Set(value any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.value = value
}

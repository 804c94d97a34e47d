package random

import "sync"

// marks remembers evenly spaced states of a generator that cannot jump ahead. Threads may share it.
type marks[T any] struct {
	mu     sync.Mutex
	states []T
	// Each state is spacing calls of step after the one before.
	step    func(*T)
	spacing int
}

func newMarks[T any](first T, spacing int, step func(*T)) *marks[T] {
	return &marks[T]{states: []T{first}, step: step, spacing: spacing}
}

func (m *marks[T]) at(i int64) T {
	m.mu.Lock()
	defer m.mu.Unlock()
	for int64(len(m.states)) <= i {
		m.states = append(m.states, m.states[len(m.states)-1])
		for range m.spacing {
			m.step(&m.states[len(m.states)-1])
		}
	}
	return m.states[i]
}

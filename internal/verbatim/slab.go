package verbatim

import "slices"

// A slab copies many short slices into one allocation, which lives as long as any of them.
type slab[T byte | uint64] struct{ room []T }

func (s *slab[T]) clone(items []T) []T {
	const size, longest = 2048, 256
	switch {
	case len(items) == 0:
		return nil
	case len(items) > longest:
		return slices.Clone(items)
	case len(items) > len(s.room):
		s.room = make([]T, size)
	}
	n := copy(s.room, items)
	copied := s.room[:n:n]
	s.room = s.room[n:]
	return copied
}

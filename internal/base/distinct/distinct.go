// Package distinct drops repeated items. It always keeps the first of equal ones, and their order.
package distinct

import "slices"

// Set holds the items that have been met.
type Set[T comparable] map[T]bool

// Add reports whether the item is new.
func (s Set[T]) Add(item T) bool {
	before := len(s)
	s[item] = true
	return len(s) > before
}

// Items returns a copy of a list without its repeats.
func Items[T comparable](list []T) []T {
	return By(list, func(item T) T { return item })
}

// By returns a copy of a list with one item for each key.
func By[T any, K comparable](list []T, key func(T) K) (kept []T) {
	seen := Set[K]{}
	for _, item := range list {
		if seen.Add(key(item)) {
			kept = append(kept, item)
		}
	}
	return slices.Clip(kept)
}

package source

import (
	"slices"
	"sync"

	"github.com/ballast/ballast/internal/session"
)

// A workspace is the memory in which a log's main thread grows, reused from log to
// log. Growing it afresh each time was a third of all that an import allocated
// (BenchmarkOverview).
type workspace struct {
	calls   []session.Call
	tools   []session.Tool
	items   []session.Item
	records []session.Hash
	seen    map[session.Hash]bool
}

var workspaces = sync.Pool{New: func() any { return &workspace{seen: map[session.Hash]bool{}} }}

// settle replaces *s with a copy that has no spare capacity, since histories are held
// whole, and returns the emptied original.
func settle[T any](s *[]T) []T {
	grown := *s
	if *s = nil; len(grown) > 0 {
		*s = slices.Clone(grown)
	}
	return grown[:0]
}

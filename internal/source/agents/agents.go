// Package agents lists the importers.
package agents

import (
	"github.com/ballast/ballast/internal/source"
	"github.com/ballast/ballast/internal/source/claude"
)

// All returns every importer, in the order in which they are offered a file.
func All() []*source.Importer {
	return []*source.Importer{
		// Claude Code comes last: others imitate its records, and add marks of their own.
		claude.Importer(),
	}
}

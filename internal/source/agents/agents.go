// Package agents lists the importers.
package agents

import (
	"github.com/ballast/ballast/internal/source"
	"github.com/ballast/ballast/internal/source/claude"
	"github.com/ballast/ballast/internal/source/codex"
	"github.com/ballast/ballast/internal/source/gemini"
	"github.com/ballast/ballast/internal/source/qwen"
)

// All returns every importer, in the order in which they are offered a file.
func All() []*source.Importer {
	return []*source.Importer{
		codex.Importer(),
		qwen.Importer(),
		gemini.Importer(),
		// Claude Code comes last: others imitate its records, and add marks of their own.
		claude.Importer(),
	}
}

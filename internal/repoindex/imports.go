package repoindex

import (
	"slices"
	"strings"

	"github.com/ballast/ballast/internal/repoindex/store"
)

// mainImports returns the few imports that say most about a file. Those that look like
// the project's own, or a dependency's, come before a standard library's short names.
func (x *Index) mainImports(id store.FileID) []string {
	const count = 3
	closeness := func(spec string) int {
		first, _, nested := strings.Cut(spec, "/")
		switch {
		case strings.HasPrefix(spec, ".") || strings.HasPrefix(spec, "crate::") || strings.HasPrefix(spec, "super::") ||
			strings.HasPrefix(spec, "@/") || strings.Contains(spec, "internal/"):
			return 3
		case strings.HasPrefix(spec, "std::") || strings.HasPrefix(spec, "java.") || strings.HasPrefix(spec, "System"):
			return 0
		case nested && strings.Contains(first, "."):
			return 2
		case strings.ContainsAny(spec, "./:"):
			return 1
		}
		return 0
	}
	imports := append([]string{}, x.store.Imports(id)...)
	slices.SortStableFunc(imports, func(a, b string) int { return closeness(b) - closeness(a) })
	return imports[:min(len(imports), count)]
}

// Package outline turns source text into its nested symbols and its imports.
//
// It reads only the bytes it is given, in time linear in their number, and keeps no
// reference to them. A wrong line range is worse than none, so a file whose structure
// does not add up is marked Unsure. Every function is safe for concurrent use.
package outline

import (
	"bytes"
	"path/filepath"
	"strings"
)

// File is the structure of one source file.
type File struct {
	Language string   `json:"language"`
	Symbols  []Symbol `json:"symbols"` // in source order, nested by Depth
	Imports  []string `json:"imports"` // as the source spells them
	Lines    int      `json:"lines"`
	// Unsure says that the structure is not to be trusted. Symbols then still name
	// things worth searching for, but must not be shown as an outline.
	Unsure bool `json:"unsure"`
}

// Symbol is one declaration. Lines count from 1 and include both ends.
type Symbol struct {
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Signature string `json:"signature"` // the declaration without its body, on one line
	Line      int    `json:"line"`
	EndLine   int    `json:"end_line"`
	Depth     int    `json:"depth"`
}

// Parse returns the structure of src, or nil when path names no known language.
func Parse(path string, src []byte) *File {
	f := &File{Language: Language(path), Lines: countLines(src)}
	switch f.Language {
	case "":
		return nil
	case "go":
		parseGo(f, src)
	default:
		f.Unsure = true
	}
	return f
}

// Language names the language of a file by its name, or returns "".
func Language(path string) string {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".go":
		return "go"
	case ".py", ".pyi", ".pyw":
		return "python"
	case ".js", ".jsx", ".mjs", ".cjs":
		return "javascript"
	case ".ts", ".tsx", ".mts", ".cts":
		return "typescript"
	case ".rs":
		return "rust"
	case ".java":
		return "java"
	case ".c", ".h":
		return "c"
	case ".cc", ".cpp", ".cxx", ".c++", ".hh", ".hpp", ".hxx", ".ipp", ".tcc", ".inl":
		return "cpp"
	case ".cs":
		return "csharp"
	case ".rb", ".rake", ".gemspec":
		return "ruby"
	case ".php":
		return "php"
	case ".kt", ".kts":
		return "kotlin"
	case ".swift":
		return "swift"
	case ".sh", ".bash", ".zsh", ".ksh":
		return "shell"
	case ".md", ".markdown", ".mdx", ".mdc":
		return "markdown"
	}
	return ""
}

func countLines(src []byte) int {
	n := bytes.Count(src, []byte{'\n'})
	if len(src) > 0 && src[len(src)-1] != '\n' {
		n++
	}
	return n
}

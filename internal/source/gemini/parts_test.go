package gemini

import (
	"fmt"
	"testing"

	"github.com/ballast/ballast/internal/session"
)

func TestOutputIncludesThoughtsOnce(t *testing.T) {
	want := session.Usage{Input: 60, CacheRead: 40, Output: 15, Reasoning: 5}
	for name, got := range map[string]session.Usage{
		"counted apart":  Usage(100, 40, 10, 5, 115),
		"counted within": Usage(100, 40, 15, 5, 115),
		"no total":       Usage(100, 40, 10, 5, 0),
	} {
		if got != want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestShellResults(t *testing.T) {
	for _, tt := range []struct {
		output, body string
		failed       bool
	}{
		{"Output: hi\nProcess Group PGID: 1", "hi", false},
		{"Output: (empty)\nExit Code: 1\nProcess Group PGID: 1", "", true},
		{"<untrusted_context>\nOutput: no\nExit Code: 2\nProcess Group PGID: 1\n</untrusted_context>", "no", true},
		{"Command: ls\nOutput: a\nError: (none)\nExit Code: 0\nSignal: 0\nBackground PIDs: (none)", "a", false},
		{"Output: a log\nExit Code: 1\nmore of it\nProcess Group PGID: 1", "a log\nExit Code: 1\nmore of it", false},
	} {
		res := Result(fmt.Appendf(nil, `{"name":"run_shell_command","response":{"output":%q}}`, tt.output), "success", nil)
		if string(res.Body) != tt.body || res.Failed != tt.failed {
			t.Errorf("%q: got body %q, failed %v", tt.output, res.Body, res.Failed)
		}
	}
}

func TestMCPToolsAreNamedAsForEveryAgent(t *testing.T) {
	for name, want := range map[string]string{"mcp_docs_find_page": "mcp__docs__find_page", "mcp__docs__find": "mcp__docs__find", "read_file": "read_file"} {
		if got := string(qualify([]byte(name))); got != want {
			t.Errorf("%s became %s", name, got)
		}
	}
}

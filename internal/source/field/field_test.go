package field

import (
	"testing"

	"github.com/ballast/ballast/internal/jsonl"
	"github.com/ballast/ballast/internal/session"
)

func TestSpan(t *testing.T) {
	for _, tt := range []struct {
		offset, limit string
		from, to      int32
	}{
		{"", "", 0, 0},
		{"1", "", 0, 0},
		{"0", "40", 1, 40},
		{"5", "10", 5, 14},
		{"5", "-1", 5, 0},
		{"9223372036854775807", "9223372036854775807", mostLines, mostLines},
	} {
		if got := Span(jsonl.Value(tt.offset), jsonl.Value(tt.limit)); got != (session.Lines{From: tt.from, To: tt.to}) {
			t.Errorf("Span(%q, %q) = %v", tt.offset, tt.limit, got)
		}
	}
}

func TestNonZeroAfter(t *testing.T) {
	for text, want := range map[string]bool{
		"exit code 1": true, "exit code -9>": true, "exit code 0": false, "exit code ": false, "done": false,
		"exit code 1, then exit code 0": false,
	} {
		if got := NonZeroAfter([]byte(text), "exit code "); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}

func TestPatchedFile(t *testing.T) {
	patch := "*** Begin Patch\r\n*** Update File: src/a b.go\r\n+x\r\n*** Add File: c.go\r\n"
	if got := PatchedFile([]byte(patch)); got != "src/a b.go" {
		t.Errorf("got %q", got)
	}
}

func TestWithoutCacheNeverGoesNegative(t *testing.T) {
	for input, want := range map[session.Tokens]session.Tokens{130: 10, 120: 0, 7: 7} {
		if got := WithoutCache(session.Usage{Input: input, CacheRead: 100, CacheWrite: 20}); got.Input != want {
			t.Errorf("input %d: got %d, want %d", input, got.Input, want)
		}
	}
}

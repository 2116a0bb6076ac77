package claude_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/source"
	"github.com/ballast/ballast/internal/source/agents"
)

func TestPrefixIsItemised(t *testing.T) {
	var rows []string
	for _, attachment := range []string{
		`{"type":"instructions","files":[{"path":"/p/CLAUDE.md","type":"Project","content":"Be brief."}]}`,
		`{"type":"deferred_tools_delta","addedLines":["WebFetch","mcp__my_db__a","mcp__my_db__b"]}`,
		`{"type":"mcp_instructions_delta","addedNames":["my.db"],"addedBlocks":["## my.db\nAsk first."]}`,
		`{"type":"skill_listing","content":"- deploy: Ships it."}`,
	} {
		rows = append(rows, `{"type":"attachment","parentUuid":null,"isSidechain":false,"sessionId":"s","uuid":"u`+string(rune('0'+len(rows)))+`","attachment":`+attachment+"}\n")
	}
	path := filepath.Join(t.TempDir(), "s.jsonl")
	if err := os.WriteFile(path, []byte(strings.Join(rows, "")), 0o600); err != nil {
		t.Fatal(err)
	}
	file := (&source.Reader{Importers: agents.All(), Hasher: source.NewHasher(source.NewKey())}).Read(path)
	if len(file.Logs) != 1 {
		t.Fatalf("read %d logs: %s", len(file.Logs), file.Skipped)
	}
	got := map[string]int32{}
	for _, it := range file.Logs[0].Threads[0].Items {
		if it.Kind != session.Attachment || strings.HasPrefix(it.Label, "mcp__") {
			got[it.Label] = it.Chars
		}
	}
	want := map[string]int32{"/p/CLAUDE.md": 9, "mcp__my_db__(tool names)": 28, "mcp__my_db__(instructions)": 19, "deploy": 20}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

package claude

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ballast/ballast/internal/source"
	"github.com/ballast/ballast/internal/source/claude/claudetest"
)

func TestASkillTypedAsACommandIsUsed(t *testing.T) {
	const text = "Base directory for this skill: /skills/x"
	s := claudetest.New("m", "<command-name>/clear</command-name>").Prompt("<local-command-stdout></local-command-stdout>").
		Prompt("<command-message>deploy</command-message>\n<command-name>/ops:deploy</command-name>").Prompt(text).
		Tool("t1", "Skill", claudetest.Input{"skill": "review"}, "Launching").Prompt(text).Reply("done")
	path := filepath.Join(t.TempDir(), "s.jsonl")
	if err := os.WriteFile(path, s.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	reader := source.Reader{Importers: []*source.Importer{Importer()}, Hasher: source.NewHasher(source.Key{})}
	if got := slices.Collect(reader.Read(path).Logs[0].Threads[0].InvokedSkills); !slices.Equal(got, []string{"ops:deploy"}) {
		t.Errorf("got %q; the other skill has its tool call", got)
	}
}

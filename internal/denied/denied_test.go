package denied

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ballast/ballast/internal/live/livetest"
)

func TestHides(t *testing.T) {
	m := livetest.New(t)
	m.Append(".claude/settings.json", "\ufeff"+`{"permissions": {"deny": ["Read(~/keys/**)", "Read(*.pem)", "Bash(cat *)"], "allow": ["Read(./src/**)"]}}`)
	m.Append("project/.claude/settings.local.json", `{"permissions": {"deny": ["Read(./vendor/**)"], "ask": ["Read(/notes.md)"]}}`)
	m.Append("project/vendor/a.go", "")
	linked := os.Symlink(filepath.Join("vendor", "a.go"), filepath.Join(m.Project, "link.go")) == nil
	rules := Load(m.Env, m.Project)
	for path, want := range map[string]bool{
		"project/src/a.go": false, "project/src/notes.md": false, "other/vendor/a.go": false,
		"project/vendor/a.go": true, "project/notes.md": true, "project/src/a.pem": true, "keys/a/b": true, "project/link.go": linked,
	} {
		if got := rules.Hides(filepath.Join(m.Vars["HOME"], path)); got != want {
			t.Errorf("%s: hidden %v", path, got)
		}
	}
}

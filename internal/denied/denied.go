// Package denied says which files the user has told Claude Code not to read, so that
// ballast does not show the model what the agent's own tools would not. Where a rule
// could be read in two ways, it hides more.
package denied

import (
	"path/filepath"
	"strings"

	"github.com/ballast/ballast/internal/config"
	"github.com/ballast/ballast/internal/jsonl"
	"github.com/ballast/ballast/internal/repoindex/walk"
	"github.com/ballast/ballast/internal/source"
)

// Rules are the deny and ask rules on reading that hold in one project.
type Rules struct {
	projects         []string // as given and with links resolved
	inside, anywhere func(string) bool
}

// Load reads the rules of the project and the user.
func Load(env config.Env, project string) *Rules {
	var inside, anywhere strings.Builder
	for _, file := range env.ClaudeSettings(project) {
		data, _ := source.ReadFile(file) // the client has no rules from a file that it cannot read
		for _, list := range [...]string{"deny", "ask"} {
			for v := range jsonl.Value(jsonl.Trim(data)).Get("permissions", list).Elements() {
				inside.WriteString(Pattern(v.Str(), filepath.ToSlash(project)) + "\n")
				anywhere.WriteString(absolutePattern(v.Str(), env.Home(), filepath.Dir(file)) + "\n")
			}
		}
	}
	return &Rules{withResolved(project), walk.Patterns(inside.String()), walk.Patterns(anywhere.String())}
}

// Hides reports whether a rule covers the file at an absolute path, or what it links to.
func (r *Rules) Hides(path string) bool {
	for _, path := range withResolved(path) {
		if r.anywhere(fromRoot(path)) {
			return true
		}
		for _, project := range r.projects {
			if rel, err := filepath.Rel(project, path); err == nil && filepath.IsLocal(rel) && r.inside(filepath.ToSlash(rel)) {
				return true
			}
		}
	}
	return false
}

func withResolved(path string) []string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil && resolved != path {
		return []string{path, resolved}
	}
	return []string{path}
}

// fromRoot writes a path as rules do after their two slashes: C:\a is c/a.
func fromRoot(path string) string {
	volume := filepath.VolumeName(path)
	return strings.TrimPrefix(strings.ToLower(strings.TrimSuffix(volume, ":"))+filepath.ToSlash(path[len(volume):]), "/")
}

// absolutePattern turns a rule that can reach outside the project into a line of
// .gitignore at the root of the disk, and any other into "".
func absolutePattern(rule, home, settingsDir string) string {
	if rule = strings.TrimSpace(rule); rule == "Read" {
		return "*"
	}
	pattern, ok := strings.CutPrefix(rule, "Read(")
	switch pattern = strings.TrimSuffix(pattern, ")"); {
	case !ok:
	case strings.HasPrefix(pattern, "//"):
		return pattern[1:]
	case strings.HasPrefix(pattern, "~/"):
		return "/" + fromRoot(home) + pattern[1:]
	case strings.HasPrefix(pattern, "/"):
		return "/" + fromRoot(settingsDir) + pattern
	case strings.HasPrefix(pattern, "**/"), !strings.Contains(pattern, "/"):
		return pattern
	}
	return ""
}

// Pattern turns Read(...) into a line of .gitignore at root, and any other rule into "".
func Pattern(rule, root string) string {
	if rule = strings.TrimSpace(rule); rule == "Read" {
		return "*"
	}
	pattern, ok := strings.CutPrefix(rule, "Read(")
	if pattern = strings.TrimSuffix(pattern, ")"); !ok || strings.HasPrefix(pattern, "~") {
		return ""
	}
	if absolute, ok := strings.CutPrefix(pattern, "//"); ok {
		if inside, ok := strings.CutPrefix("/"+absolute, root+"/"); ok {
			return "/" + inside
		}
		if !strings.HasPrefix(absolute, "**/") {
			return ""
		}
		return absolute
	}
	// Claude Code drops both of these, so that ./vendor/** matches a vendor folder at any depth.
	return strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/**")
}

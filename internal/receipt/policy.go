package receipt

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ballast/ballast/internal/config"
)

// A Policy is the user's choices about interventions. A variable overrides the settings
// file, unless its value makes no sense.
type Policy struct {
	Env      config.Env
	Settings *config.Hooks
}

// On reports whether a source is switched on.
func (p Policy) On(s Source) bool {
	return p.Env.Switch(s.Variable(), p.Settings.Switch(string(s)), true)
}

// Holdout returns the share of opportunities to leave alone.
func (p Policy) Holdout() float64 {
	if !p.Env.Switch("BALLAST_HOLDOUT", nil, true) {
		return 0
	}
	if share, err := strconv.ParseFloat(strings.TrimSpace(p.Env("BALLAST_HOLDOUT")), 64); err == nil && share >= 0 && share <= 1 {
		return share
	}
	return *cmp.Or(p.Settings.Holdout, new(defaultHoldout))
}

// BigFileLines returns the length from which a whole read may get an outline.
func (p Policy) BigFileLines() int {
	lines, _ := strconv.Atoi(strings.TrimSpace(p.Env("BALLAST_BIG_FILE_LINES"))) // else zero
	return cmp.Or(max(lines, 0), p.Settings.BigFileLines, defaultBigFileLines)
}

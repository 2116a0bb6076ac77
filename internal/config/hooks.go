package config

import "fmt"

// Hooks is the settings of the interventions. Each is on unless switched off.
type Hooks struct {
	AutoContext *bool `toml:"auto_context"`
	SmartRead   *bool `toml:"smart_read"`
	ReadGuard   *bool `toml:"read_guard"`
	Nudge       *bool `toml:"nudge"`
	Reducers    *bool `toml:"reducers"`
	Memory      *bool `toml:"memory"`

	// BigFileLines is the length from which a whole read may get an outline; 0 is the default.
	BigFileLines int `toml:"big_file_lines"`
	// Holdout is the share of opportunities that is left alone, to compare with.
	Holdout *float64 `toml:"holdout"`
}

// Switch returns the setting with a key, or nil if it is not set.
func (h *Hooks) Switch(key string) *bool {
	return map[string]*bool{
		"auto_context": h.AutoContext, "smart_read": h.SmartRead, "read_guard": h.ReadGuard,
		"nudge": h.Nudge, "reducers": h.Reducers, "memory": h.Memory,
	}[key]
}

func (h *Hooks) check() error {
	if h.Holdout != nil && !(*h.Holdout >= 0 && *h.Holdout <= 1) {
		return fmt.Errorf("hooks.holdout is a share from 0 to 1, such as 0.1, not %v", *h.Holdout)
	}
	if h.BigFileLines < 0 {
		return fmt.Errorf("hooks.big_file_lines is a number of lines, not %d", h.BigFileLines)
	}
	return nil
}

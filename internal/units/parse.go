package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// ParseTokens reads a size such as 200000, 200,000, 200k or 1.5M.
func ParseTokens(s string) (int64, error) {
	text := strings.ToLower(strings.TrimSpace(s))
	scale := 1.0
	if rest, ok := strings.CutSuffix(text, "k"); ok {
		text, scale = rest, 1e3
	} else if rest, ok := strings.CutSuffix(text, "m"); ok {
		text, scale = rest, 1e6
	}
	// A comma separates thousands only; "1,5M" is refused rather than read as 15M.
	groups := strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), ",")
	wellGrouped := true
	for _, g := range groups[1:] {
		wellGrouped = wellGrouped && len(g) == 3
	}
	v, err := strconv.ParseFloat(strings.Join(groups, ""), 64)
	if err != nil || !wellGrouped || !(v >= 0 && v*scale <= 1e12) || scale == 1 && strings.Contains(text, ".") {
		return 0, fmt.Errorf("%q is not a number of tokens; write it like 200000, 200k or 1m", s)
	}
	return int64(math.Round(v * scale)), nil
}

// ParseDuration reads a length of time such as 90s, 1h30m, 2d or 1w.
func ParseDuration(s string) (time.Duration, error) {
	text := strings.ToLower(strings.ReplaceAll(s, " ", ""))
	d, err := time.ParseDuration(text)
	for suffix, days := range map[string]float64{"d": 1, "w": 7} {
		if rest, ok := strings.CutSuffix(text, suffix); ok {
			if n, nerr := strconv.ParseFloat(rest, 64); nerr == nil && n >= 0 && n*days < 100_000 {
				d, err = time.Duration(n*days*24*float64(time.Hour)), nil
			}
		}
	}
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a length of time; write it like 90s, 30m, 1h or 2d", s)
	}
	return d, nil
}

package price

import (
	"math"
	"strings"
	"testing"
)

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func TestEveryListingParses(t *testing.T) {
	for _, list := range lists() {
		for line := range strings.Lines(list) {
			if strings.HasPrefix(line, "#") {
				continue
			}
			if l, err := parseListing(line); err != nil || List().Lookup(l.ID) == nil {
				t.Errorf("%q: %v", line, err)
			}
		}
	}
}

func TestSpellings(t *testing.T) {
	for spelling, want := range map[string]string{
		"claude-opus-5-5[1m]":                          "claude-opus-5-5",
		"claude-opus-5":                                "claude-opus-5",
		"claude-sonnet-4-20250514":                     "claude-sonnet-4-0",
		"us.anthropic.claude-sonnet-4-5-20250929-v1:0": "claude-sonnet-4-5",
		"global.anthropic.claude-opus-4-6-v1":          "claude-opus-4-6",
		"claude-3-5-sonnet-v2@20241022":                "claude-3-5-sonnet",
		"anthropic/Claude-Haiku-4.5":                   "claude-haiku-4-5",
		"arn:aws:bedrock:us-east-1:1:inference-profile/eu.anthropic.claude-opus-4-1-20250805-v1:0": "claude-opus-4-1",
	} {
		if m := List().Lookup(spelling); m == nil || m.ID != want {
			t.Errorf("Lookup(%q) = %+v, want %s", spelling, m, want)
		}
	}
	for _, unknown := range []string{"claude-opus-5-9", "claude-opus", "", "#"} {
		if m := List().Lookup(unknown); m != nil {
			t.Errorf("Lookup(%q) = %s, want no price", unknown, m.ID)
		}
	}
}

func TestRates(t *testing.T) {
	r := List().Lookup("claude-opus-5-5").Rate(62_630, 0)
	if got := 15*r.Input + 196*r.Output + 12_713*r.CacheWrite + 49_902*r.CacheRead; !near(got, 0.0775254) {
		t.Errorf("the client's own figure is $0.0775254, ours %v", got)
	}
	for _, c := range []struct {
		model  string
		prompt int64
		mode   Mode
		input  float64
	}{
		{"claude-haiku-5-5", 100_000, 0, 0.10}, {"claude-haiku-5-5", 100_001, 0, 0.50},
		{"claude-sonnet-4-5", 200_001, 0, 6}, {"claude-sonnet-4-6", 900_000, 0, 3},
		{"claude-opus-5-5", 1, Fast, 8}, {"claude-opus-5-5", 1, Fast | US, 8.8}, {"claude-sonnet-5", 1, Fast, 2},
		{"claude-opus-5-5", 1, Batch, 2},
	} {
		if r := List().Lookup(c.model).Rate(c.prompt, c.mode); !near(r.Input*1e6, c.input) || r.WebSearch != 0.01 {
			t.Errorf("%+v: got %+v", c, r)
		}
	}
}

func TestWindow(t *testing.T) {
	m := List().Lookup("claude-opus-4-6")
	if w, inferred := m.Window(200_000); w != 200_000 || inferred {
		t.Errorf("a context that fits gives %d, inferred %v", w, inferred)
	}
	if w, inferred := m.Window(200_001); w != 1_000_000 || !inferred {
		t.Errorf("a larger one gives %d, inferred %v", w, inferred)
	}
}

func TestOverrides(t *testing.T) {
	table, err := New(map[string]Override{
		"Claude-Opus-5-5": {Input: new(1.0)},
		"house":           {Input: new(2.0), Output: new(4.0), Discount: new(0.0)},
		"relay":           {As: "claude-haiku-4-5"},
	}, 0.5)
	if err != nil {
		t.Fatal(err)
	}
	for model, want := range map[string][2]float64{"claude-opus-5-5": {0.5, 0.1}, "house": {2, 2}, "relay": {0.5, 0.05}} {
		if r := table.Lookup(model).Rate(1, 0); !near(r.Input*1e6, want[0]) || !near(r.CacheRead*1e6, want[1]) {
			t.Errorf("%s: %+v, want input and cache read of %v", model, r, want)
		}
	}
	for name, o := range map[string]Override{"no output": {Input: new(1.0)}, "negative": {Input: new(-1.0), Output: new(1.0)}, "as": {As: "x"}} {
		if _, err := New(map[string]Override{"house": o}, 0); err == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

package units

import (
	"testing"
	"time"
)

func TestFormat(t *testing.T) {
	for _, c := range [][2]string{
		{Count(-123456), "-123,456"}, {Count(999), "999"}, {Plural(1, "call"), "1 call"}, {Plural(2000, "call"), "2,000 calls"},
		{Tokens(950), "950"}, {Tokens(9_460), "9.5K"}, {Tokens(80_000), "80K"}, {Tokens(999_600), "1M"}, {Tokens(1_152_136_364), "1.2B"},
		{USD(0), "$0.00"}, {USD(0.001), "<$0.01"}, {USD(-1234.567), "-$1,234.57"},
		{Percent(0.034), "3.4%"}, {Percent(0.61), "61%"},
		{Duration(45 * time.Second), "45s"}, {Duration(time.Hour), "1h"}, {Duration(125 * time.Minute), "2h05m"}, {Duration(76 * time.Hour), "3d4h"},
		{Printable("a\x1b[2J\nb\u202e"), "a\ufffd[2J b\ufffd"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestParseTokens(t *testing.T) {
	for text, want := range map[string]int64{"200000": 200_000, "200,000": 200_000, "200K": 200_000, "1.5m": 1_500_000, "1_000": 1000} {
		if got, err := ParseTokens(text); got != want || err != nil {
			t.Errorf("ParseTokens(%q) = %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "lots", "-5", "1,5m", "200.000", "NaN", "inf"} {
		if got, err := ParseTokens(text); err == nil {
			t.Errorf("ParseTokens(%q) = %d, want an error", text, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("1.5k")
	f.Add("2w")
	f.Fuzz(func(t *testing.T, text string) {
		n, _ := ParseTokens(text)
		if d, _ := ParseDuration(text); n < 0 || d < 0 {
			t.Fatalf("%q gives %d tokens, %v", text, n, d)
		}
	})
}

// Package units writes and reads quantities the way people do: 1.2M, $3.40, 2h05m.
package units

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Integer is any type that a count comes in.
type Integer interface {
	~int | ~int32 | ~int64
}

// Count writes n in full, with thousands separators.
func Count[T Integer](n T) string {
	s := strconv.FormatInt(int64(n), 10)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural writes a count with its noun, adding "s" unless there is one.
func Plural[T Integer](n T, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}

// Tokens writes n to about three figures: 950, 9.5K, 950K, 9.5M, 1.2B.
func Tokens[T Integer](n T) string {
	v := float64(n)
	for _, suffix := range [...]string{"", "K", "M", "B"} {
		switch size := math.Abs(v); {
		case size < 9.95 && suffix != "":
			return strings.TrimSuffix(strconv.FormatFloat(v, 'f', 1, 64), ".0") + suffix
		case size < 999.5:
			return strconv.FormatFloat(v, 'f', 0, 64) + suffix
		}
		v /= 1000
	}
	return strconv.FormatFloat(v, 'f', 1, 64) + "T"
}

// USD writes dollars to the cent. An amount too small for that is not shown as zero.
func USD(usd float64) string {
	cents := int64(math.Round(math.Abs(usd) * 100))
	switch {
	case cents == 0 && usd > 1e-9:
		return "<$0.01"
	case cents > 0 && usd < 0:
		return "-" + USD(-usd)
	}
	return fmt.Sprintf("$%s.%02d", Count(cents/100), cents%100)
}

// Percent writes a share, where 1 is the whole, with a decimal only below 10%.
func Percent(share float64) string {
	if p := math.Abs(share * 100); p > 0 && p < 9.95 {
		return strconv.FormatFloat(share*100, 'f', 1, 64) + "%"
	}
	return strconv.FormatFloat(share*100, 'f', 0, 64) + "%"
}

// Duration writes d in its two largest units: 45s, 12m, 2h05m, 3d4h.
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", d/time.Second)
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 2*day && d%time.Hour < time.Minute:
		return fmt.Sprintf("%dh", d/time.Hour)
	case d < 2*day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%dh", d/day, d%day/time.Hour)
}

// Printable makes untrusted text safe for one line of a terminal: white space
// becomes a space, and controls and direction overrides become U+FFFD.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\r' || r == '\u2028' || r == '\u2029':
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

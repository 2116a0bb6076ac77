package source

import (
	"bytes"
	"strings"

	"github.com/ballast/ballast/internal/session"
)

// outcomeOf tells the agent's own failures from errors that were not its fault.
func outcomeOf(tool *session.Tool, res Result) session.Outcome {
	if !res.Failed {
		return session.Succeeded
	}
	text := opening(res.Text, 300)
	switch {
	case bytes.Contains(res.Text, []byte(session.RefusalMarker)),
		strings.HasPrefix(text, "permission to use "), // the command comes before the denial, and may be long
		containsAny(text, "hook error:", "blocked by hook", "denied by hook", "has been denied", "permission for this action",
			"was blocked. for security"):
		return session.Denied
	case bytes.Contains(res.Text[max(len(res.Text)-100, 0):], []byte("[Request interrupted by user")),
		containsAny(text, "the user doesn't want to", "interrupted by user", "user rejected", "rejected by user",
			"cancelled by user", "aborted by user", "haven't granted it yet", "requires approval"):
		return session.Rejected
	case containsAny(text, "sibling tool call errored", "cancelled: parallel tool call", "is temporarily unavailable"):
		return session.Cancelled
	case tool.Kind == session.Search && (text == "" || text == "exit code 1" || strings.HasPrefix(text, "no matches")):
		return session.NoMatch
	}
	return session.Failed
}

// ownsUpToMistake reports whether a reply opens by correcting the agent's own work.
// "You're right" and "let me fix the" are left out: they as often answer a suggestion,
// or announce the task itself.
func ownsUpToMistake(reply []byte) bool {
	text := opening(reply, 300)
	for _, phrase := range [...]string{
		"i apologize", "i apologise", "my apologies", "my mistake", "my bad", "i made a mistake", "i made an error",
		"i was wrong", "let me fix that", "let me correct", "i accidentally", "i mistakenly", "i incorrectly",
		"i forgot", "i misread", "i misunderstood",
	} {
		if containsWords(text, phrase) {
			return true
		}
	}
	return false
}

// containsWords reports whether lower-case text has a phrase with no letter on either
// side, so that "the api was wrong" is no confession.
func containsWords(text, phrase string) bool {
	isLetter := func(i int) bool { return i >= 0 && i < len(text) && text[i]-'a' < 26 }
	for from := 0; ; {
		i := strings.Index(text[from:], phrase)
		if i < 0 {
			return false
		}
		if from += i + len(phrase); !isLetter(from-len(phrase)-1) && !isLetter(from) {
			return true
		}
	}
}

// opening returns the first n bytes of text, trimmed and in lower case.
func opening(text []byte, n int) string {
	return strings.ToLower(string(bytes.TrimSpace(text[:min(n, len(text))])))
}

func containsAny(text string, phrases ...string) bool {
	for _, p := range phrases {
		if strings.Contains(text, p) {
			return true
		}
	}
	return false
}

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
		containsAny(text, "hook error:", "blocked by hook", "denied by hook", "has been denied", "permission for this action"):
		return session.Denied
	case containsAny(text, "the user doesn't want to", "interrupted by user", "user rejected", "rejected by user",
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
func ownsUpToMistake(reply []byte) bool {
	return containsAny(opening(reply, 300), "i apologize", "i apologise", "my apologies", "my mistake", "my bad",
		"i made a mistake", "i made an error", "i was wrong", "let me fix that", "let me correct", "i accidentally")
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

package source

import (
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/session"
)

func TestOnlyTheAgentsOwnErrorsAreFailures(t *testing.T) {
	long := strings.Repeat("x ", 400)
	for _, tt := range []struct {
		kind session.ToolKind
		text string
		want session.Outcome
	}{
		{session.Shell, "Exit code 1\nFAIL", session.Failed},
		{session.Shell, "Exit code 126\nsh: ./x: Permission denied", session.Failed},
		{session.Search, "Exit code 2\ngrep: x: No such file or directory", session.Failed},
		{session.Search, "Exit code 1", session.NoMatch},
		{session.Edit, "The user doesn't want to proceed with this tool use.", session.Rejected},
		{session.Shell, "Exit code 137\n" + long + "\n[Request interrupted by user for tool use]", session.Rejected},
		{session.Shell, "Permission to use Bash with command " + long + "has been denied.", session.Denied},
		{session.Read, "PreToolUse:Read hook error: not that file", session.Denied},
		{session.Read, long + session.RefusalMarker, session.Denied},
		{session.Read, "<tool_use_error>Sibling tool call errored</tool_use_error>", session.Cancelled},
	} {
		if got := outcomeOf(&session.Tool{Kind: tt.kind}, Result{Text: []byte(tt.text), Failed: true}); got != tt.want {
			t.Errorf("%.60q: got outcome %d, want %d", tt.text, got, tt.want)
		}
	}
}

func TestSelfCorrection(t *testing.T) {
	for reply, want := range map[string]bool{
		"I apologize for the confusion.":          true,
		"The brace is missing. Let me fix that:":  true,
		"The API was wrong, and I was wrong too.": true,
		"The API was wrong.":                      false,
		"Here is my badge.":                       false,
		"Now let me fix the colours.":             false,
	} {
		if got := ownsUpToMistake([]byte(reply)); got != want {
			t.Errorf("%q: got %v", reply, got)
		}
	}
}

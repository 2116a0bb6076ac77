package agents_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/session"
)

// TestOutlines checks what totals cannot, for the fixtures that have "thread: " lines.
func TestOutlines(t *testing.T) {
	eachHome(t, func(t *testing.T, h *home) {
		if got := outline(session.Assemble(logsOf(h.read(t)))); h.threads != nil && !slices.Equal(got, h.threads) {
			t.Errorf("got\nthread: %s\nwant\nthread: %s", strings.Join(got, "\nthread: "), strings.Join(h.threads, "\nthread: "))
		}
	})
}

// outline gives one line for each thread: whose it is, then its prompts, calls, tool
// calls and compactions in order. A call is its context, in brackets if it is a copy.
func outline(h *session.History) (lines []string) {
	for _, s := range h.Sessions {
		for _, t := range s.Threads {
			name := s.ID
			if s.Parent != nil {
				name += " from " + s.Parent.ID
			}
			if t.Role != session.Main {
				name += " (" + t.Label + ")"
			}
			lines = append(lines, strings.TrimSpace(name+": "+strings.Join(steps(t), ", ")))
		}
	}
	return lines
}

func steps(t *session.Thread) (steps []string) {
	for i, c := range t.Calls {
		if t.CompactedAt(i) {
			steps = append(steps, "compaction")
		}
		if slices.Contains(t.Turns(), i) {
			steps = append(steps, "prompt")
		}
		if c.Copied {
			steps = append(steps, fmt.Sprintf("[%d]", c.Context))
		} else {
			steps = append(steps, fmt.Sprint(c.Context))
		}
		for _, tool := range t.ToolsOf(i) {
			step := strings.TrimSpace(fmt.Sprint(tool.Kind, " ", cmp.Or(tool.Label, tool.Command)))
			if !tool.Lines.Whole() {
				step += fmt.Sprintf(":%d-%d", tool.Lines.From, tool.Lines.To)
			}
			if tool.Outcome.IsError() {
				step += " failed"
			}
			steps = append(steps, step)
		}
	}
	if t.CompactedAt(len(t.Calls)) {
		steps = append(steps, "compaction")
	}
	return steps
}

package source

import "github.com/ballast/ballast/internal/session"

// noteMissingUsage looks for the signs of a format that has changed under its importer:
// a file with no calls, or responses that go on after the last usage.
func (n *Notes) noteMissingUsage(logs []*session.Log) {
	n.NoCalls, n.Unbilled = true, 0
	for _, l := range logs {
		for _, t := range l.Threads {
			n.NoCalls = n.NoCalls && len(t.Calls) == 0 && !l.Estimated
		}
	}
	for _, l := range logs {
		for _, t := range l.Threads {
			// Beside bare totals, a thread without calls is no surprise, and the totals
			// themselves stand for many responses.
			if !l.Estimated && t.Role != session.Side && (n.NoCalls || len(t.Calls) > 0) {
				n.Unbilled = max(n.Unbilled, unbilled(t))
			}
		}
	}
}

// unbilled counts the responses that follow a thread's last call.
func unbilled(t *session.Thread) (responses int) {
	calls, inResponse := int32(len(t.Calls)), false
	for i := len(t.Items) - 1; i >= 0 && t.Items[i].At == calls; i-- {
		switch it := &t.Items[i]; {
		case it.Kind == session.Prompt, it.Kind == session.ToolResult:
			inResponse = false
		case inResponse:
		case it.Kind == session.Reply, it.Kind == session.ToolInput && t.Tools[it.Tool].Call == calls:
			responses, inResponse = responses+1, true
		}
	}
	if calls > 0 {
		return max(responses-1, 0) // the first may be the last call's own
	}
	return responses
}

// Unexplained returns how many responses and unknown records may stand for calls that
// were not read. An interrupted call leaves one or two.
func (n *Notes) Unexplained() int {
	count := n.Unbilled
	if n.NoCalls {
		for _, records := range n.Unknown {
			count += records
		}
	}
	return count
}

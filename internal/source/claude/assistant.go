package claude

import (
	"cmp"
	"strconv"

	"github.com/ballast/ballast/internal/jsonl"
	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/source"
)

func (rd *reader) assistant(t *source.Thread, r *row, repeated bool) error {
	rd.command = ""
	// Synthetic rows are notices that the client wrote itself.
	if string(r.model) == "<synthetic>" || repeated && len(r.requestID) == 0 {
		return nil
	}
	call := t.Next() // some relays give the usage only on a response's last row
	if r.usage.Usage != (session.Usage{}) {
		var err error
		if call, err = rd.call(t, r); err != nil {
			return err
		}
	}
	if repeated {
		return nil
	}
	for i := range r.blocks {
		switch b := &r.blocks[i]; string(b.kind) {
		case "text":
			rd.scratch = b.text.Append(rd.scratch[:0])
			t.Reply(call, rd.scratch)
		case "thinking", "redacted_thinking":
			t.Thinking(call, b.text.TextLen())
		case "tool_use":
			t.Tool(call, rd.toolUse(b, r))
		default: // a tool that the server ran, or its result
			t.Item(session.Attachment, "server tool", b.text.TextLen()+b.input.TextLen(), 0)
		}
	}
	return nil
}

func (rd *reader) call(t *source.Thread, r *row) (int, error) {
	c := session.Call{
		ID:          rd.callID(t, r),
		Time:        session.MillisOf(r.timestamp.Time()),
		Model:       rd.rec.Intern(r.model),
		Branch:      rd.rec.Intern(r.branch),
		Usage:       r.usage.Usage,
		WebSearches: r.usage.webSearches,
		Mode:        r.usage.mode,
	}
	if own := cmp.Or(rd.fileID, rd.rec.ID); len(r.requestSession) > 0 && string(r.requestSession) != own {
		c.Inherited = true
		if t.Role == session.Main {
			rd.rec.Parent = rd.rec.Intern(r.requestSession)
		}
	} else if len(r.sessionID) > 0 {
		c.Inherited = string(r.sessionID) != own
	}

	// The row's usage sums the "message" passes. Any other pass was billed on top.
	for i, it := range r.iterations {
		var purpose string
		switch string(it.kind) {
		case "message":
			if len(r.iterations) > 1 {
				c.Context = it.Prompt()
			}
			continue
		case "advisor_message":
			purpose = "advisor"
		case "compaction":
			purpose = source.PurposeCompaction
		default:
			continue
		}
		side := session.Call{
			ID: source.ID(strconv.FormatUint(uint64(c.ID), 16), strconv.Itoa(i)), Time: c.Time, Branch: c.Branch,
			Model: cmp.Or(rd.rec.Intern(it.model), c.Model), Usage: it.Usage, Inherited: c.Inherited,
		}
		if _, err := rd.rec.Side(purpose).Call(side); err != nil {
			return 0, err
		}
	}
	return t.Call(c)
}

// callID identifies the request behind a row. A relay may give no request id and the
// same message id to everything. Its rows are one call only while they follow each
// other with the same prompt, and the call is known by its first row, which copies keep.
func (rd *reader) callID(t *source.Thread, r *row) session.Hash {
	if len(r.requestID) > 0 {
		return source.ID(r.messageID, r.requestID)
	}
	message := source.ID(r.messageID)
	if last := t.Last(); last != nil && message == rd.lastMessage && last.Prompt() == r.usage.Prompt() {
		return last.ID
	}
	rd.lastMessage = message
	if len(r.uuid) > 0 {
		return source.ID(r.messageID, r.uuid)
	}
	return source.ID(r.messageID, r.sessionID, []byte(r.timestamp), strconv.AppendInt(nil, int64(r.usage.Prompt()), 10))
}

func (rd *reader) toolUse(b *block, r *row) source.ToolUse {
	name := rd.rec.Intern(b.name)
	use := source.ToolUse{ID: string(b.id), Name: name, Kind: ToolKind(name), Input: b.input}
	switch use.Kind {
	case session.Read, session.Edit, session.Write:
		use.Path, use.Lines = fileArguments(b.input, use.Kind == session.Read)
	case session.Shell:
		use.Command = b.input.Get("command").Str()
		use.Dir = rd.rec.Intern(r.cwd.Bytes())
	case session.Delegate:
		use.Label = rd.rec.Intern(b.input.Get("subagent_type").Bytes())
	case session.UseSkill:
		use.Label = rd.rec.Intern(b.input.Get("skill").Bytes())
	}
	return use
}

func fileArguments(input jsonl.Value, ranged bool) (path string, lines session.Lines) {
	if path = input.Get("file_path").Str(); path == "" {
		path = input.Get("notebook_path").Str()
	}
	if !ranged {
		return path, lines
	}
	const most = 1 << 29
	offset, limit := min(input.Get("offset").Int(), most), min(input.Get("limit").Int(), most)
	if offset > 1 || limit > 0 {
		lines.From = int32(max(offset, 1))
	}
	if limit > 0 {
		lines.To = lines.From + int32(limit) - 1
	}
	return path, lines
}

// ToolKind returns what one of Claude Code's tools does.
func ToolKind(name string) session.ToolKind {
	switch name {
	case "Read", "NotebookRead":
		return session.Read
	case "Grep", "Glob", "LS":
		return session.Search
	case "Edit", "MultiEdit", "NotebookEdit":
		return session.Edit
	case "Write":
		return session.Write
	case "Bash", "PowerShell", "BashOutput":
		return session.Shell
	case "WebFetch", "WebSearch":
		return session.Web
	case "Agent", "Task":
		return session.Delegate
	case "Skill":
		return session.UseSkill
	case "TodoWrite", "TodoRead", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet", "EnterPlanMode", "ExitPlanMode":
		return session.Plan
	}
	if _, ok := session.MCPServer(name); ok {
		return session.MCP
	}
	return session.OtherTool
}

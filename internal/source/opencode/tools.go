package opencode

import (
	"github.com/ballast/ballast/internal/jsonl"
	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/shell"
	"github.com/ballast/ballast/internal/source"
	"github.com/ballast/ballast/internal/source/field"
)

// tool records a tool call and its result, which are one part.
func (rd *reader) tool(part jsonl.Value) {
	state := part.Get("state")
	use := rd.toolUse(field.First(part, "tool", "name"), state.Get("input"))
	use.ID = field.First(part, "callID", "id").Str()
	rd.thread.Tool(rd.thread.Next(), use)

	var res source.Result
	switch state.Get("status").Str() {
	case "completed":
		res.Text, res.Images = field.Content(field.First(state, "output", "content"))
		res.Images += countImages(state.Get("attachments"))
		metadata := state.Get("metadata")
		res.Failed, res.Persisted = metadata.Get("exit").Int() != 0, metadata.Get("outputPath").Exists()
	case "error":
		problem := state.Get("error")
		res.Text, res.Failed = problem.Get("message").Append(problem.Append(nil)), true
		if string(res.Text) == "Tool execution aborted" {
			res.Outcome = session.Rejected
		}
	default:
		return
	}
	rd.thread.Result([]byte(use.ID), res)
}

func (rd *reader) toolUse(name, args jsonl.Value) source.ToolUse {
	use := source.ToolUse{Name: rd.rec.Intern(name.Bytes()), Input: args}
	path := func() string { return field.First(args, "filePath", "path").Str() }
	switch use.Name {
	case "read":
		use.Kind, use.Path, use.Lines = session.Read, path(), field.Span(args.Get("offset"), args.Get("limit"))
	case "edit", "multiedit":
		use.Kind, use.Path = session.Edit, path()
	case "patch", "apply_patch":
		use.Kind, use.Path = session.Edit, field.PatchedFile(args.Get("patchText").Bytes())
	case "write":
		use.Kind, use.Path = session.Write, path()
	case "bash", "shell":
		use.Kind, use.Command = session.Shell, args.Get("command").Str()
		if dir := args.Get("workdir").Str(); dir != "" {
			use.Dir = shell.Join(rd.directory, dir)
		}
	case "grep", "glob", "list":
		use.Kind = session.Search
	case "webfetch", "websearch", "codesearch":
		use.Kind = session.Web
	case "task", "subagent":
		use.Kind, use.Label = session.Delegate, field.First(args, "subagent_type", "agent").Str()
	case "skill":
		use.Kind, use.Label = session.UseSkill, field.First(args, "name", "id").Str()
	case "todowrite", "todoread", "plan_enter", "plan_exit":
		use.Kind = session.Plan
	}
	return use
}

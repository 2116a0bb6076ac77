package exchange

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/ballast/ballast/internal/price"
	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/source"
)

// A Policy says how much of a history may leave the machine.
type Policy struct {
	Person, Machine string // for the sessions that name none: this machine's own

	Paths     bool           // keep the paths of projects and files
	Anonymize *source.Hasher // if set, names are replaced by their keyed hashes
}

// Logs returns what may leave of the calls that keep accepts, as one log per session.
// A copy goes only along with its original, so that it never comes to be counted.
//
// Every field is carried over by name: one that the model gains stays at home until it
// is added here.
func (p Policy) Logs(h *session.History, keep func(*session.Session, *session.Call) bool) []*session.Log {
	originals := map[session.Hash]bool{}
	for s, t := range h.Threads {
		for i := range t.Calls {
			if c := &t.Calls[i]; !c.Copied && keep(s, c) {
				originals[c.ID] = true
			}
		}
	}
	var logs []*session.Log
	for _, s := range h.Sessions {
		l := &session.Log{Origin: p.origin(s.Origin), Parent: s.MissingParent}
		if s.Parent != nil {
			l.Parent = s.Parent.ID
		}
		calls := 0
		for _, t := range s.Threads {
			kept := *t
			dropped := kept.Drop(func(c *session.Call) bool { return !originals[c.ID] || !keep(s, c) })
			if calls += len(kept.Calls); len(kept.Calls) > 0 || !dropped {
				l.Threads = append(l.Threads, p.thread(s.ID, &kept))
			}
		}
		if calls > 0 {
			logs = append(logs, l)
		}
	}
	return logs
}

func (p Policy) origin(o session.Origin) session.Origin {
	project := o.Project
	if !p.Paths && project != "" {
		project = path.Base(strings.ReplaceAll(project, `\`, "/"))
	}
	return session.Origin{
		Agent: o.Agent, ID: o.ID, Version: o.Version, Estimated: o.Estimated,
		Project: p.name("project", project),
		Person:  p.name("person", cmp.Or(o.Person, p.Person)),
		Machine: p.name("machine", cmp.Or(o.Machine, p.Machine)),
	}
}

func (p Policy) thread(sessionID string, t *session.Thread) *session.Thread {
	out := &session.Thread{ID: t.ID, Role: t.Role, Label: t.Label, Partial: t.Partial}
	if t.Role == session.Subagent {
		out.Label = p.label("subagent", t.Label)
	}
	out.Calls = slices.Grow(out.Calls, len(t.Calls))
	var last session.Call // neighbours nearly always share a model and a branch
	var model, branch string
	for i := range t.Calls {
		c := &t.Calls[i]
		if c.Model != last.Model || c.Branch != last.Branch {
			last, model, branch = *c, p.model(c.Model), p.name("branch", c.Branch)
		}
		out.Calls = append(out.Calls, session.Call{
			ID: c.ID, Time: believable(c.Time), Model: model, Branch: branch, Usage: c.Usage,
			Context: c.Context, Window: recordedWindow(c), Requests: c.Requests, WebSearches: c.WebSearches,
			OutputChars: c.OutputChars, Mode: c.Mode, SelfCorrection: c.SelfCorrection, Inherited: c.Inherited,
		})
	}
	alias := aliases(sessionID, t.ID)
	for _, tool := range t.Tools {
		label := p.path(tool.Label)
		switch tool.Kind {
		case session.Delegate:
			label = p.label("subagent", tool.Label)
		case session.UseSkill:
			label = p.label("skill", tool.Label)
		}
		out.Tools = append(out.Tools, session.Tool{
			ID: tool.ID, Name: p.toolName(tool.Name), Label: label, Target: alias(tool.Target), Result: alias(tool.Result),
			Call: tool.Call, Lines: tool.Lines, ResultLines: tool.ResultLines, Kind: tool.Kind, Outcome: tool.Outcome, Persisted: tool.Persisted,
		})
	}
	for _, it := range t.Items {
		out.Items = append(out.Items, session.Item{Label: p.itemLabel(it), At: it.At, Tool: it.Tool, Chars: it.Chars, Images: it.Images, Kind: it.Kind})
	}
	for _, c := range t.Compactions {
		out.Compactions = append(out.Compactions,
			session.Compaction{At: c.At, Item: c.Item, Time: believable(c.Time), Before: c.Before, After: c.After, Auto: c.Auto})
	}
	return out
}

// aliases returns a function that replaces the digest of a path, a command or an output
// by a hash of its place in the thread. Repeats still show as such, and nothing that was
// derived from the text remains, keyed or not.
func aliases(sessionID, threadID string) func(session.Hash) session.Hash {
	seen := map[session.Hash]session.Hash{0: 0}
	return func(digest session.Hash) session.Hash {
		alias, ok := seen[digest]
		if !ok {
			alias = source.ID(sessionID, threadID, strconv.Itoa(len(seen)))
			seen[digest] = alias
		}
		return alias
	}
}

// believable makes unknown a time that neither RFC 3339 nor a database could hold.
func believable(at session.Millis) session.Millis {
	const year10000 = 253402300800000
	if at < 0 || at >= year10000 {
		return 0
	}
	return at
}

// recordedWindow leaves out a window that the reader will infer for itself.
func recordedWindow(c *session.Call) session.Tokens {
	if c.WindowInferred {
		return 0
	}
	return c.Window
}

func (p Policy) name(kind, name string) string {
	if p.Anonymize == nil || name == "" {
		return name
	}
	// The prefix keeps these apart from the ledger's own hashes of the same text.
	return fmt.Sprintf("%s-%012x", kind, uint64(p.Anonymize.Sum([]byte("export\x00"+kind+"\x00"+name)))>>16)
}

func (p Policy) path(file string) string {
	if !p.Paths {
		return ""
	}
	return p.name("file", file)
}

// label is for a name that some clients spell as a path.
func (p Policy) label(kind, name string) string {
	if strings.ContainsAny(name, `/\`) {
		return p.path(name)
	}
	return p.name(kind, name)
}

// model hides what is not public: the address of a deployment, or a file of weights.
func (p Policy) model(id string) string {
	switch {
	case p.Anonymize != nil && price.IsListed(id):
		return price.Canonical(id)
	case !p.Paths && (path.IsAbs(id) || strings.Contains(id, `\`)):
		id = path.Base(strings.ReplaceAll(id, `\`, "/"))
	}
	return p.name("model", id)
}

func (p Policy) toolName(name string) string {
	server, ok := session.MCPServer(name)
	if !ok || p.Anonymize == nil {
		return name
	}
	tool := name[len("mcp__")+len(server):]
	if tool != session.MCPToolNames && tool != session.MCPInstructions {
		tool = "__" + p.name("tool", tool)
	}
	return "mcp__" + p.name("server", server) + tool
}

func (p Policy) itemLabel(it session.Item) string {
	switch {
	case it.Kind == session.Skill:
		return p.label("skill", it.Label)
	case it.Kind == session.Memory, strings.ContainsAny(it.Label, `/\`):
		return p.path(it.Label)
	}
	return p.toolName(it.Label)
}

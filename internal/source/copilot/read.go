package copilot

import (
	"cmp"
	"errors"

	"github.com/ballast/ballast/internal/jsonl"
	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/source"
	"github.com/ballast/ballast/internal/source/field"
)

type reader struct {
	in      *source.Input
	rec     *source.Recorder
	seen    map[session.Hash]bool
	issuers map[string]*source.Thread // by the id of the tool call

	model, branch string // the latest
	metered       bool   // a usage record was seen

	// Until then: the latest totals, and whether a response has come since.
	totals    []session.Call
	unsettled bool
}

type event struct {
	kind, id, agent string
	time            session.Millis
	data            jsonl.Value
}

// purposeTotals names the thread for what has no usage record of its own.
const purposeTotals = "session totals"

func read(in *source.Input) ([]*session.Log, error) {
	rd := &reader{in: in, rec: in.NewRecorder(), seen: map[session.Hash]bool{}, issuers: map[string]*source.Thread{}}
	exact, err := hasUsage(in.Path)
	if err != nil {
		return nil, err
	}
	rd.rec.Estimated = !exact
	err = in.Records(func(s *jsonl.Scanner) error {
		e := parse(s)
		id := source.ID(e.kind, e.id)
		if s.Err() != nil || in.Salvaged && !e.data.Exists() || e.id != "" && rd.seen[id] {
			return s.Err()
		}
		rd.seen[id] = true
		return rd.apply(e)
	})
	if err != nil {
		return nil, err
	}
	rd.rec.ID = cmp.Or(rd.rec.ID, sessionOf(in.Path))
	rd.settle()
	return rd.rec.Finish(), nil
}

// hasUsage is false for an older client that is still running, or was killed. It has
// written no totals, and only the output of each response is known.
func hasUsage(path string) (found bool, err error) {
	f, err := source.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close()
	err = jsonl.Lines(f, func(line jsonl.Line) {
		found = found || field.HasKeys(line.Text, "session.usage_record") || field.HasKeys(line.Text, "session.shutdown")
	})
	return found, err
}

func parse(s *jsonl.Scanner) (e event) {
	for f := s.Object(); f.Next(); {
		switch string(f.Key) {
		case "type":
			e.kind = string(s.Bytes())
		case "id":
			e.id = string(s.Bytes())
		case "agentId":
			e.agent = string(s.Bytes())
		case "timestamp":
			e.time = field.Time(s.Value())
		case "data":
			e.data = s.Value()
		}
	}
	return e
}

func (rd *reader) apply(e event) error {
	switch e.kind {
	case "session.start":
		rd.rec.ID, rd.rec.Version = e.data.Get("sessionId").Str(), e.data.Get("copilotVersion").Str()
		rd.model = e.data.Get("selectedModel").Str()
		rd.place(e.data.Get("context"))
	case "session.resume":
		rd.place(e.data.Get("context"))
	case "session.context_changed":
		rd.place(e.data)
	case "session.usage_record":
		return rd.usageRecord(e)
	case "session.shutdown":
		rd.shutdown(e)
	case "session.compaction_complete":
		return rd.compaction(e)
	case "subagent.started":
		if e.agent != "" {
			rd.thread(e).Label = e.data.Get("agentName").Str()
		}
	case "system.message":
		if t := rd.thread(e); len(t.Calls) == 0 && rd.totals == nil { // it is restated at each resume
			t.Item(session.SystemPrompt, "", e.data.Get("content").TextLen(), 0)
		}
	case "system.notification":
		rd.thread(e).Item(session.Attachment, "task notification", e.data.Get("content").TextLen(), 0)
	case "skill.invoked":
		rd.thread(e).SkillText(e.data.Get("name").Str(), e.data.Get("content").TextLen())
	case "user.message":
		t, typed := rd.thread(e), e.data.Get("content").Bytes()
		t.Prompt(typed, 0)
		t.Item(session.Attachment, "reminder", e.data.Get("transformedContent").TextLen()-len(typed), 0)
	case "assistant.message":
		return rd.response(e)
	case "tool.execution_start":
		rd.tool(e, e.data, "toolName")
	case "tool.execution_complete":
		rd.result(e)
	default:
		if !isBookkeeping(e.kind) {
			rd.in.Unknown(e.kind)
		}
	}
	return nil
}

func (rd *reader) place(context jsonl.Value) {
	rd.rec.Project = cmp.Or(rd.rec.Project, context.Get("cwd").Str())
	rd.branch = cmp.Or(context.Get("branch").Str(), rd.branch)
}

func (rd *reader) thread(e event) *source.Thread {
	if e.agent != "" {
		return rd.rec.Subagent(e.agent)
	}
	return rd.rec.Main()
}

// issuer returns the call that wrote a response.
func (rd *reader) issuer(e event) (*source.Thread, int) {
	if !rd.metered && !rd.rec.Estimated {
		return rd.rec.Side(purposeTotals), 0
	}
	t := rd.thread(e)
	return t, max(t.Next()-1, 0)
}

func (rd *reader) response(e event) error {
	rd.model = cmp.Or(rd.rec.Intern(e.data.Get("model").Bytes()), rd.model)
	if rd.rec.Estimated {
		if _, err := rd.thread(e).Call(rd.call(e, e.data)); err != nil {
			return err
		}
	} else if !rd.metered {
		rd.unsettled = true
	}
	t, call := rd.issuer(e)
	if thought := e.data.Get("reasoningText"); thought.Exists() {
		t.Thinking(call, thought.TextLen())
	}
	if text := e.data.Get("content").Bytes(); len(text) > 0 {
		t.Reply(call, text)
	}
	for request := range e.data.Get("toolRequests").Elements() {
		rd.tool(e, request, "name")
	}
	return nil
}

func (rd *reader) call(e event, usage jsonl.Value) session.Call {
	count := func(names ...string) session.Tokens { return field.Tokens(field.First(usage, names...)) }
	return session.Call{
		ID: source.ID(e.id, e.time.Time().String()), Time: e.time, Branch: rd.branch,
		Model:  cmp.Or(rd.rec.Intern(usage.Get("model").Bytes()), rd.model),
		Window: max(count("maxPromptTokens"), 0),
		Usage: field.WithoutCache(session.Usage{
			Input: count("inputTokens", "input"), CacheRead: count("cacheReadTokens", "cachedInput"),
			CacheWrite: count("cacheWriteTokens"), Output: count("outputTokens", "output"), Reasoning: count("reasoningTokens"),
		}),
	}
}

func (rd *reader) usageRecord(e event) error {
	usage := e.data.Get("usage")
	if !usage.Exists() {
		return errors.New("a usage record has no usage")
	}
	rd.metered = true
	_, err := rd.thread(e).Call(rd.call(e, usage))
	return err
}

func (rd *reader) compaction(e event) error {
	if t := rd.thread(e); e.data.Get("success").Bool() {
		t.Compact(session.Compaction{
			Time:   e.time,
			Before: field.Tokens(e.data.Get("preCompactionTokens")),
			After:  field.Tokens(e.data.Get("postCompactionTokens")),
			Auto:   !e.data.Get("trigger").Is("manual"),
		})
		t.Item(session.Summary, "", e.data.Get("summaryContent").TextLen(), 0)
	}
	c := rd.call(e, e.data.Get("compactionTokensUsed"))
	if c.Usage == (session.Usage{}) {
		return nil
	}
	_, err := rd.rec.Side(source.PurposeCompaction).Call(c)
	return err
}

func (rd *reader) shutdown(e event) {
	if rd.metered {
		return
	}
	var totals []session.Call
	for model, metrics := range e.data.Get("modelMetrics").Members() {
		c := rd.call(e, metrics.Get("usage"))
		c.Model, c.Requests = string(model), int32(min(max(metrics.Get("requests", "count").Int(), 0), 1<<30))
		if c.Usage != (session.Usage{}) {
			totals = append(totals, c)
		}
	}
	if totals != nil {
		rd.totals, rd.unsettled = totals, false
	}
}

// settle records the responses that have no usage record.
func (rd *reader) settle() {
	if rd.unsettled {
		rd.in.Notes.Skip(0, errors.New("some responses have neither a usage record nor totals after them"))
	}
	for _, c := range rd.totals {
		c.ID = source.ID(rd.rec.ID, purposeTotals, c.Model)
		if _, err := rd.rec.Side(purposeTotals).Call(c); err != nil {
			rd.in.Notes.Skip(0, err)
		}
	}
}

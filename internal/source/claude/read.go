package claude

import (
	"cmp"
	"encoding/binary"
	"strings"
	"sync"

	"github.com/ballast/ballast/internal/jsonl"
	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/source"
)

// A reader turns the rows of one file into a log.
type reader struct {
	in  *source.Input
	rec *source.Recorder

	fileID  string                          // the session id, when the file's name is one
	inline  map[session.Hash]*source.Thread // rows of unnamed subagents, by uuid
	scratch []byte
	command string // the slash command that the latest prompt was, until a row follows

	// lastMessage is the message id of the latest call that had no request id, until
	// a prompt follows. It is the whole of the log's State.
	lastMessage session.Hash
}

var scratches = sync.Pool{New: func() any { return new([]byte) }}

func read(in *source.Input) ([]*session.Log, error) {
	rd := &reader{in: in, rec: in.NewRecorder(), inline: map[session.Hash]*source.Thread{}}
	if name := stem(in.Path); isUUID(name) {
		rd.fileID = name
	}
	scratch := scratches.Get().(*[]byte)
	rd.scratch = *scratch
	defer func() { *scratch = rd.scratch; scratches.Put(scratch) }()
	if len(rd.rec.State) == 8 {
		rd.lastMessage = session.Hash(binary.LittleEndian.Uint64(rd.rec.State))
	}

	r := &row{nested: &row{}}
	err := in.Records(func(s *jsonl.Scanner) error {
		if r.parse(s); s.Err() != nil {
			return s.Err()
		}
		if in.Salvaged && r.sessionID == nil {
			return nil
		}
		return rd.apply(r)
	})
	if err != nil {
		return nil, err
	}

	if rd.command != "" {
		in.NoResume()
	}
	rd.rec.ID = cmp.Or(rd.fileID, rd.rec.ID, stem(in.Path))
	rd.rec.State = binary.LittleEndian.AppendUint64(nil, uint64(rd.lastMessage))
	rd.labelSubagents()
	return rd.rec.Finish(), nil
}

func (rd *reader) apply(r *row) error {
	repeated := rd.note(r)
	switch kind := string(r.kind); {
	case kind == "assistant":
		return rd.assistant(rd.threadOf(r), r, repeated)
	case repeated:
	case kind == "user":
		rd.user(rd.threadOf(r), r)
	case kind == "attachment":
		rd.attachment(rd.threadOf(r), r)
	case kind == "api-request-shape":
		rd.shape(r)
	case kind == "progress":
		return rd.progress(r)
	case kind == "system":
		if t := rd.threadOf(r); string(r.subtype) == "compact_boundary" {
			t.Compact(session.Compaction{
				Time:   session.MillisOf(r.timestamp.Time()),
				Before: session.Tokens(r.compaction.Get("preTokens").Int()),
				After:  session.Tokens(r.compaction.Get("postTokens").Int()),
				Auto:   r.compaction.Get("trigger").Is("auto"),
			})
		}
	case !isBookkeeping(kind):
		rd.in.Unknown(string(r.kind))
	}
	return nil
}

func isBookkeeping(kind string) bool {
	switch kind {
	case "summary", "last-prompt", "file-history-snapshot", "queue-operation", "custom-title", "ai-title", "mode",
		"permission-mode", "pr-link", "agent-name", "worktree-state", "atis-latch", "api-request", "api-request-blob",
		"cost-state", "tools-used":
		return true
	}
	return false
}

// note takes from a row what it says about the whole log, and reports whether the
// same row was seen before.
func (rd *reader) note(r *row) (repeated bool) {
	log := rd.rec.Log
	if log.Project == "" {
		log.Project = r.cwd.Str()
	}
	if len(r.version) > 0 && string(r.version) != log.Version {
		log.Version = string(r.version)
	}
	// Copied rows may keep their old session id, so the last one stands.
	if len(r.sessionID) > 0 && string(r.sessionID) != log.ID {
		log.ID = string(r.sessionID)
	}
	if len(r.uuid) == 0 {
		return false
	}
	if !rd.rec.FirstSight(r.uuid) {
		return true
	}
	if len(log.Records) == 1 && !r.sidechain {
		if len(r.parent) > 0 {
			log.ParentRecord = source.ID(r.parent)
		} else if len(r.logical) > 0 {
			log.ParentRecord = source.ID(r.logical)
		}
	}
	if log.Records[len(log.Records)-1] == log.ParentRecord {
		log.ParentRecord = 0 // merely out of order
	}
	return false
}

func (rd *reader) threadOf(r *row) *source.Thread {
	switch {
	case !r.sidechain:
		return rd.rec.Main()
	case len(r.agentID) > 0:
		return rd.subagent(r.agentID)
	}
	// Old clients wrote subagents inline, told apart only by their parent pointers.
	rd.in.NoResume()
	t := rd.inline[source.ID(r.parent)]
	if t == nil {
		t = rd.rec.Subagent("inline-" + string(r.uuid))
	}
	rd.inline[source.ID(r.uuid)] = t
	return t
}

func (rd *reader) subagent(id []byte) *source.Thread {
	name := rd.rec.Intern(id)
	if strings.HasPrefix(name, "acompact") {
		return rd.rec.Side(source.PurposeCompaction)
	}
	return rd.rec.Subagent(name)
}

// progress records the subagent's row that a progress note carries. For some client
// versions that is the only trace of the subagent.
func (rd *reader) progress(r *row) error {
	inner := r.nested
	kind := string(inner.kind)
	if kind != "assistant" && kind != "user" {
		return nil
	}
	id := r.agentID
	if len(id) == 0 {
		id = append([]byte("of-"), r.parentTool...)
	}
	t := rd.subagent(id)
	t.Partial = true
	if t.Label == "" && !r.sidechain {
		if tool := rd.rec.Main().FindTool(r.parentTool); tool != nil {
			t.Label = tool.Label
		}
	}
	inner.cwd, inner.branch = r.cwd, r.branch
	if !inner.timestamp.Exists() {
		inner.timestamp = r.timestamp
	}
	if kind == "user" {
		rd.user(t, inner)
		return nil
	}
	return rd.assistant(t, inner, false)
}

func (rd *reader) labelSubagents() {
	for _, path := range companions(rd.in.Path) {
		meta, err := source.ReadDocument(path)
		if err != nil {
			continue // optional, and absent from most versions
		}
		for _, t := range rd.rec.Threads {
			if t.Role == session.Subagent && !t.Partial {
				t.Label = cmp.Or(meta.Get("agentType").Str(), t.Label)
			}
		}
	}
}

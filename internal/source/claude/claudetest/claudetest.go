// Package claudetest writes small made-up Claude Code transcripts, for tests.
package claudetest

import (
	"encoding/json"
	"fmt"
	"time"
)

// SessionID is the id of every made-up session.
const SessionID = "5e551011-0000-4000-8000-000000000001"

// Input is the arguments of a tool call.
type Input = map[string]any

type object = map[string]any

// A Session is a transcript being written. Its usage counts four bytes to a token,
// on top of a fixed prefix, and everything sent once is cached.
type Session struct {
	Model    string
	Thinking bool // start each answer with a block of thinking

	data         []byte
	rows, calls  int
	leaf         any // the uuid of the row that the next one follows
	size, cached int
}

const prefixTokens = 1000

// New starts a session with a prompt.
func New(model, prompt string) *Session {
	s := &Session{Model: model}
	return s.Prompt(prompt)
}

// Bytes returns the transcript so far.
func (s *Session) Bytes() []byte { return s.data }

// Prompt adds what the user typed.
func (s *Session) Prompt(text string) *Session {
	s.size += len(text)
	s.add(object{"type": "user", "message": object{"role": "user", "content": text}})
	return s
}

// Tool adds a call of the model that uses a tool, and the tool's result.
func (s *Session) Tool(id, name string, input Input, result string) *Session {
	s.answer(object{"type": "tool_use", "id": id, "name": name, "input": input})
	s.size += len(result)
	s.add(object{"type": "user", "toolUseResult": object{"stdout": result}, "message": object{
		"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": id, "content": result}},
	}})
	return s
}

// Bash is Tool for a shell command.
func (s *Session) Bash(id, command, result string) *Session {
	return s.Tool(id, "Bash", Input{"command": command}, result)
}

// Read is Tool for reading a whole file.
func (s *Session) Read(id, path, result string) *Session {
	return s.Tool(id, "Read", Input{"file_path": path}, result)
}

// Reply adds a call of the model that answers in words.
func (s *Session) Reply(text string) *Session {
	s.answer(object{"type": "text", "text": text})
	return s
}

// Compact replaces the context by a summary, keeping the rows of the given age: 1 is
// the latest row.
func (s *Session) Compact(summary string, keep ...int) *Session {
	meta := object{"trigger": "auto", "preTokens": prefixTokens + s.size/4}
	var kept []string
	for _, age := range keep {
		kept = append(kept, uuid(s.rows+1-age))
	}
	if len(kept) > 0 {
		anchor := uuid(s.rows + 2)
		meta["preservedSegment"] = object{"headUuid": kept[0], "anchorUuid": anchor, "tailUuid": kept[len(kept)-1]}
		meta["preservedMessages"] = object{"anchorUuid": anchor, "uuids": kept, "allUuids": kept}
	}
	last := s.leaf
	s.leaf, s.size, s.cached = nil, len(summary), prefixTokens
	s.add(object{"type": "system", "subtype": "compact_boundary", "logicalParentUuid": last, "compactMetadata": meta})
	s.add(object{"type": "user", "isCompactSummary": true, "message": object{"role": "user", "content": summary}})
	return s
}

// Rewind makes the next row follow an earlier one, leaving the latest rows on a
// dead branch.
func (s *Session) Rewind(rows int) *Session {
	s.leaf = uuid(s.rows - rows)
	return s
}

func (s *Session) answer(block object) {
	s.calls++
	context, size := prefixTokens+s.size/4, len(encode(block))
	blocks := []object{block}
	if s.Thinking {
		blocks = []object{{"type": "thinking", "thinking": "", "signature": "c2lnbmVk"}, block}
	}
	for _, b := range blocks {
		s.add(object{"type": "assistant", "requestId": fmt.Sprintf("req_%d", s.calls), "message": object{
			"id": fmt.Sprintf("msg_%d", s.calls), "type": "message", "role": "assistant", "model": s.Model, "content": []object{b},
			"usage": object{"input_tokens": 0, "cache_read_input_tokens": s.cached,
				"cache_creation_input_tokens": context - s.cached, "output_tokens": size / 4},
		}})
	}
	s.size, s.cached = s.size+size, context
}

func uuid(row int) string { return fmt.Sprintf("00000000-0000-4000-8000-%012d", row) }

func (s *Session) add(row object) {
	s.rows++
	row["parentUuid"], row["uuid"], row["isSidechain"] = s.leaf, uuid(s.rows), false
	row["sessionId"], row["cwd"], row["version"] = SessionID, "/home/dev/shop", "2.1.200"
	row["timestamp"] = time.Date(2026, 10, 1, 11, 58, s.rows, 0, time.UTC)
	s.data, s.leaf = append(append(s.data, encode(row)...), '\n'), row["uuid"]
}

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("claudetest: the input is not JSON: %v", err))
	}
	return data
}

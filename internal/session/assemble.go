package session

import (
	"cmp"
	"math"
	"slices"
)

// Assemble joins logs into a history. It takes over their threads, so the logs must
// not be used afterwards. The result does not depend on the order of logs.
func Assemble(logs []*Log) *History {
	groups := groupLogs(logs)
	h := &History{Sessions: make([]*Session, 0, len(groups))}
	for _, g := range groups {
		h.Sessions = append(h.Sessions, g.join())
	}
	copiedFrom := markCopies(h.Sessions)
	linkParents(groups, copiedFrom)
	for _, s := range h.Sessions {
		s.findSpan()
	}
	slices.SortStableFunc(h.Sessions, func(a, b *Session) int { return cmp.Compare(a.Start, b.Start) })
	h.Chains = chainsOf(h.Sessions)
	return h
}

type sessionKey struct{ agent, id string }

// A group is the logs of one session.
type group struct {
	key     sessionKey
	logs    []*Log
	session *Session
}

// groupLogs returns the groups by agent and id. A subagent that names another
// subagent as its session goes to the session at the top.
func groupLogs(logs []*Log) []*group {
	logs = slices.SortedFunc(slices.Values(logs), func(a, b *Log) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Path, b.Path), cmp.Compare(a.Key, b.Key))
	})
	above := map[sessionKey]string{}
	for _, l := range logs {
		for _, t := range l.Threads {
			if t.Role == Subagent {
				above[sessionKey{l.Agent, t.ID}] = l.ID
			}
		}
	}
	const maxNesting = 64 // also ends a loop
	byKey := map[sessionKey]*group{}
	var groups []*group
	for _, l := range logs {
		if len(l.Threads) == 0 {
			continue
		}
		key := sessionKey{l.Agent, l.ID}
		for range maxNesting {
			id, nested := above[key]
			if !nested || l.main() != nil {
				break
			}
			key.id = id
		}
		g := byKey[key]
		if g == nil {
			g = &group{key: key}
			byKey[key] = g
			groups = append(groups, g)
		}
		g.logs = append(g.logs, l)
	}
	slices.SortFunc(groups, func(a, b *group) int {
		return cmp.Or(cmp.Compare(a.key.agent, b.key.agent), cmp.Compare(a.key.id, b.key.id))
	})
	return groups
}

func (l *Log) main() *Thread {
	for _, t := range l.Threads {
		if t.Role == Main {
			return t
		}
	}
	return nil
}

// join makes the group's session, merging the threads that several logs describe.
func (g *group) join() *Session {
	mainCalls := func(l *Log) int {
		if t := l.main(); t != nil {
			return len(t.Calls)
		}
		return -1
	}
	// The fullest log speaks for the session; one's own before an imported copy.
	slices.SortStableFunc(g.logs, func(a, b *Log) int {
		return cmp.Or(cmp.Compare(mainCalls(b), mainCalls(a)), cmp.Compare(a.Machine, b.Machine))
	})
	s := &Session{Origin: g.logs[0].Origin}
	s.ID = g.key.id
	var parts []*Thread
	for _, l := range g.logs {
		s.Project = cmp.Or(s.Project, l.Project)
		parts = append(parts, l.Threads...)
	}
	slices.SortStableFunc(parts, compareParts)
	if parts[0].Role != Main {
		s.Threads = append(s.Threads, &Thread{})
	}
	for _, t := range parts {
		if n := len(s.Threads); n > 0 && s.Threads[n-1].ID == t.ID {
			s.Threads[n-1].absorb(t)
		} else {
			s.Threads = append(s.Threads, t)
		}
	}
	s.Main = s.Threads[0]
	g.session = s
	return s
}

// compareParts orders threads by id, and the accounts of one thread so that the
// earliest and fullest comes first.
func compareParts(a, b *Thread) int {
	if a.ID != b.ID {
		return cmp.Compare(a.ID, b.ID)
	}
	start := func(t *Thread) Millis {
		if len(t.Calls) == 0 {
			return math.MaxInt64
		}
		return t.Calls[0].Time
	}
	return cmp.Or(compareBool(a.Partial, b.Partial), cmp.Compare(start(a), start(b)),
		cmp.Compare(len(b.Calls), len(a.Calls)), cmp.Compare(len(b.Items), len(a.Items)))
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// absorb appends what another account of the same thread adds: the calls that t
// lacks, with their tool calls and the items around them.
func (t *Thread) absorb(other *Thread) {
	t.Label = cmp.Or(t.Label, other.Label)
	known := make(map[Hash]int, len(t.Calls))
	for i := range t.Calls {
		known[t.Calls[i].ID] = i
	}
	// moved[i] is where other's call i went, or -1 if t had it. The extra entry is
	// for what follows the last call.
	moved := make([]int32, len(other.Calls)+1)
	moved[len(other.Calls)] = -1
	for i := range other.Calls {
		c := &other.Calls[i]
		if j, dup := known[c.ID]; dup {
			t.complete(j, other, i)
			moved[i] = -1
			continue
		}
		moved[i] = int32(len(t.Calls))
		t.Calls = append(t.Calls, *c)
	}
	if n := len(other.Calls); n > 0 && moved[n-1] >= 0 {
		moved[n] = int32(len(t.Calls))
	}

	movedTool := make([]int32, len(other.Tools))
	for i, tool := range other.Tools {
		movedTool[i] = NoTool
		if tool.Call = moved[tool.Call]; tool.Call >= 0 {
			movedTool[i] = int32(len(t.Tools))
			t.Tools = append(t.Tools, tool)
		}
	}
	movedItem := make([]int32, len(other.Items)+1)
	for i, it := range other.Items {
		movedItem[i] = int32(len(t.Items))
		if it.At = moved[it.At]; it.At < 0 {
			continue
		}
		if it.Tool != NoTool {
			if it.Tool = movedTool[it.Tool]; it.Tool == NoTool {
				continue // its call was known, and t has the item already
			}
		}
		t.Items = append(t.Items, it)
	}
	movedItem[len(other.Items)] = int32(len(t.Items))
	for _, c := range other.Compactions {
		if c.At, c.Item = moved[c.At], movedItem[c.Item]; c.At >= 0 && !t.CompactedAt(int(c.At)) {
			t.Compactions = append(t.Compactions, c)
		}
	}
}

// complete fills in t's call i from a copy that saw more of it: a later output
// count, or the results of its tool calls.
func (t *Thread) complete(i int, other *Thread, j int) {
	c, cp := &t.Calls[i], &other.Calls[j]
	c.Model = cmp.Or(c.Model, cp.Model)
	if cp.Output > c.Output {
		c.Usage, c.Context, c.Requests = cp.Usage, cp.Context, cp.Requests
		c.WebSearches = max(c.WebSearches, cp.WebSearches)
	}
	own, copies := t.ToolsOf(i), other.ToolsOf(j)
	for k := range min(len(own), len(copies)) {
		if own[k].ID != copies[k].ID {
			continue
		}
		copies[k].Copied = true
		if own[k].Outcome == Pending {
			own[k].Outcome = copies[k].Outcome
		}
	}
}

// ToolsOf returns the tool calls that call i issued.
func (t *Thread) ToolsOf(i int) []Tool {
	from, _ := slices.BinarySearchFunc(t.Tools, i, func(tool Tool, i int) int { return int(tool.Call) - i })
	to := from
	for to < len(t.Tools) && int(t.Tools[to].Call) == i {
		to++
	}
	return t.Tools[from:to]
}

// findSpan sets Start and End from the session's own calls, or from its copies
// when it has nothing else.
func (s *Session) findSpan() {
	for _, copies := range [...]bool{false, true} {
		for _, t := range s.Threads {
			for i := range t.Calls {
				if c := &t.Calls[i]; c.Copied == copies && c.Time != 0 {
					s.Start = min(cmp.Or(s.Start, c.Time), c.Time)
					s.End = max(s.End, c.Time)
				}
			}
		}
		if s.End != 0 {
			return
		}
	}
}

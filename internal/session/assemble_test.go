package session

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ballast/ballast/internal/price"
)

// logOf returns a log with a main thread of the given calls. A call's number is also
// its time and its input, and it issues one tool call.
func logOf(id string, calls ...int) *Log {
	t := &Thread{}
	for i, n := range calls {
		t.Calls = append(t.Calls, Call{ID: Hash(n), Time: Millis(n), Usage: Usage{Input: Tokens(n)}, Context: Tokens(n), Requests: 1})
		t.Tools = append(t.Tools, Tool{ID: fmt.Sprint(n), Call: int32(i), Outcome: Succeeded})
		t.Items = append(t.Items, Item{Kind: ToolResult, Tool: int32(i), At: int32(i + 1), Chars: 1})
	}
	return &Log{Origin: Origin{Agent: "x", ID: id, Path: id}, Threads: []*Thread{t}}
}

func with(l *Log, change func(*Log)) *Log { change(l); return l }

func subagentOf(parent, id string, calls ...int) *Log {
	return with(logOf(parent, calls...), func(l *Log) { l.Threads[0].ID, l.Threads[0].Role = id, Subagent })
}

// describe writes each chain as its sessions, each with the calls that it owns.
func describe(t *testing.T, h *History) string {
	var chains []string
	for _, chain := range h.Chains {
		var parts []string
		for _, s := range chain.Sessions {
			var own []Hash
			for _, thread := range s.Threads {
				if err := thread.Validate(); err != nil {
					t.Errorf("%s: %v", s.ID, err)
				}
				for _, c := range thread.Calls {
					if c.Counted() {
						own = append(own, c.ID)
					}
				}
			}
			text := fmt.Sprint(s.ID, own)
			if s.Parent != nil {
				text += "<" + s.Parent.ID
			} else if s.MissingParent != "" {
				text += "<?" + s.MissingParent
			}
			parts = append(parts, text)
		}
		if chain.Cycle {
			parts = append(parts, "cycle")
		}
		chains = append(chains, strings.Join(parts, " "))
	}
	if sum := h.Totals(); sum.ToolCalls != sum.Calls {
		t.Errorf("%d tool calls for %d calls", sum.ToolCalls, sum.Calls)
	}
	return strings.Join(chains, " | ")
}

func TestAssemble(t *testing.T) {
	for name, c := range map[string]struct {
		logs func() []*Log
		want string
	}{
		"resumes copy history": {
			func() []*Log { return []*Log{logOf("c", 1, 2), logOf("b", 1, 2, 3), logOf("a", 1, 2, 3, 4)} },
			"c[1 2] b[3]<c a[4]<b",
		},
		"the original went on before the fork did": {
			func() []*Log { return []*Log{logOf("b", 1, 2, 3, 9), logOf("a", 1, 2, 5)} },
			"b[1 2 3 9] a[5]<b",
		},
		"a marked copy loses whatever its length": {
			func() []*Log {
				return []*Log{logOf("b", 1, 2), with(logOf("a", 1), func(l *Log) { l.Threads[0].Calls[0].Inherited = true })}
			},
			"b[1 2] a[]<b",
		},
		"one file twice, and an older copy of it": {
			func() []*Log { return []*Log{logOf("a", 1, 2, 3), logOf("a", 1, 2, 3), logOf("a", 1)} },
			"a[1 2 3]",
		},
		"one session in overlapping files": {
			func() []*Log { return []*Log{logOf("a", 1, 2), logOf("a", 2, 3, 4)} },
			"a[1 2 3 4]",
		},
		"subagents roll up, nested and orphaned": {
			func() []*Log {
				return []*Log{logOf("a", 1), subagentOf("a", "s", 2), subagentOf("s", "t", 3), subagentOf("gone", "u", 4)}
			},
			"a[1 2 3] | gone[4]",
		},
		"a pointer to a record": {
			func() []*Log {
				return []*Log{
					with(logOf("a", 1), func(l *Log) { l.Records = []Hash{77} }),
					with(logOf("b", 2), func(l *Log) { l.ParentRecord = 77 }),
					with(logOf("c", 3), func(l *Log) { l.ParentRecord = 78 }),
				}
			},
			"a[1] b[2]<a | c[3]<?unknown",
		},
		"a cycle": {
			func() []*Log {
				child := func(id, parent string, call int) *Log {
					return with(logOf(id, call), func(l *Log) { l.Parent = parent })
				}
				return []*Log{child("a", "b", 2), child("b", "a", 3), child("c", "b", 1), child("d", "lost", 4)}
			},
			"a[2] b[3]<a c[1]<b cycle | d[4]<?lost",
		},
	} {
		t.Run(name, func(t *testing.T) {
			rng := rand.New(rand.NewPCG(1, 2))
			for range 12 {
				logs := c.logs()
				rng.Shuffle(len(logs), func(i, j int) { logs[i], logs[j] = logs[j], logs[i] })
				if got := describe(t, Assemble(logs)); got != c.want {
					t.Fatalf("got  %s\nwant %s", got, c.want)
				}
			}
		})
	}
}

func TestEveryCallCountsOnce(t *testing.T) {
	for seed := range uint64(300) {
		rng := rand.New(rand.NewPCG(seed, 0))
		distinct := map[int]bool{}
		var logs []*Log
		for range 1 + rng.IntN(6) {
			var calls []int
			for n := 1 + rng.IntN(4); n < 14; n += 1 + rng.IntN(5) {
				calls, distinct[n] = append(calls, n), true
			}
			logs = append(logs, logOf(fmt.Sprint(rng.IntN(4)), calls...))
		}
		h := Assemble(logs)
		if text := describe(t, h); h.Totals().Calls != int64(len(distinct)) {
			t.Fatalf("seed %d: %d distinct calls, but %s", seed, len(distinct), text)
		}
	}
}

func TestACopyCompletesItsOriginal(t *testing.T) {
	original, resumed := logOf("a", 1), logOf("b", 1, 2)
	original.Threads[0].Tools[0].Outcome = Pending
	resumed.Threads[0].Tools[0].Outcome, resumed.Threads[0].Calls[0].Output = Failed, 40
	if sum := Assemble([]*Log{original, resumed}).Sessions[0].Totals(); sum.Output != 40 || sum.ToolErrors != 1 {
		t.Errorf("the original has %+v", sum)
	}
}

func TestWindows(t *testing.T) {
	windowOf := func(override Tokens, contexts ...int) Call {
		l := logOf("a", contexts...)
		for i := range contexts {
			l.Threads[0].Calls[i].Model = "claude-opus-4-6"
		}
		h := Assemble([]*Log{l})
		h.Price(price.List(), override)
		return h.Sessions[0].Main.Calls[0]
	}
	if c := windowOf(0, 10, 150_000); c.Window != 200_000 || c.WindowInferred {
		t.Errorf("small session: %+v", c)
	}
	if c := windowOf(0, 10, 250_000); c.Window != 1_000_000 || !c.WindowInferred {
		t.Errorf("large session: %+v", c)
	}
	if c := windowOf(300_000, 10, 250_000); c.Window != 300_000 || c.WindowInferred {
		t.Errorf("overridden: %+v", c)
	}
}

func TestValidateRefuses(t *testing.T) {
	for name, damage := range map[string]func(*Thread){
		"negative tokens":    func(t *Thread) { t.Calls[0].Input = -1 },
		"tool past the end":  func(t *Thread) { t.Tools[1].Call = 3 },
		"item out of order":  func(t *Thread) { t.Items[1].At = 0 },
		"result of no tool":  func(t *Thread) { t.Items[0].Tool = NoTool },
		"unnamed subagent":   func(t *Thread) { t.Role = Subagent },
		"compaction too far": func(t *Thread) { t.Compactions = []Compaction{{At: 9}} },
	} {
		if with(logOf("a", 1, 2), func(l *Log) { damage(l.Threads[0]) }).Validate() == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}

// The earlier account was taken between a tool call and the usage of its call.
func TestOverlappingAccountsCountAToolCallOnce(t *testing.T) {
	earlier := logOf("s", 1, 2)
	earlier.Threads[0].Tools = append(earlier.Threads[0].Tools, Tool{ID: "3", Call: 2})
	if got := Assemble([]*Log{logOf("s", 2, 3, 4), earlier}).Totals(); got.Calls != 4 || got.ToolCalls != 4 {
		t.Errorf("%d calls and %d tool calls, want 4 of each", got.Calls, got.ToolCalls)
	}
}

func TestWhoseASessionIs(t *testing.T) {
	of := func(person string, calls ...int) *Log {
		return with(logOf("s", calls...), func(l *Log) { l.Person, l.Machine, l.Path = person, "laptop", "" })
	}
	for i, tt := range []struct {
		logs []*Log
		want string
	}{
		{[]*Log{of("a", 1), of("b", 1)}, "a"},
		{[]*Log{of("b", 1), of("a", 1)}, "a"},
		{[]*Log{of("a", 1), of("b", 1, 2)}, "b"},
		{[]*Log{of("a", 1, 2), logOf("s", 1)}, ""},
	} {
		if got := Assemble(tt.logs).Sessions[0].Person; got != tt.want {
			t.Errorf("case %d: the session is %q's, want %q's", i, got, tt.want)
		}
	}
}

package demo

import (
	"fmt"
	"time"
)

// work writes turns until about the given number of calls were made.
func (t *transcript) work(calls int) {
	if t.rows == nil {
		t.boot()
	}
	for calls > 0 {
		if t.context > t.compactAt {
			t.compact()
		}
		prompt := pick(t.rng, "The totals are a cent off. Find out why.", "Add tests for the new path.",
			"Make the search faster.", "Now handle refunds too.", "Clean this up and run the tests.")
		t.user(prompt, len(prompt))
		steps := min(calls, 3+t.rng.IntN(18))
		for range steps {
			t.step()
		}
		t.say(filler("what was done", 300+t.rng.IntN(1500)))
		calls -= steps + 1
		t.now = t.now.Add(time.Duration(pick(t.rng, 20, 40, 60, 90, 120, 150, 200, 500, 1300, 4500)) * time.Second)
	}
}

func (t *transcript) say(text string) { t.respond(len(text), object{"type": "text", "text": text}) }

// step makes one tool call. The made-up agent fails more often as its context fills.
func (t *transcript) step() {
	rng := t.rng
	name := pick(rng, t.project.files...)
	file := fmt.Sprintf("%s/%s.%s", t.dir(), name, t.project.language)
	fails := rng.Float64() < 0.05+0.3*min(max(float64(t.context-150_000)/150_000, 0), 1)
	switch n := rng.IntN(100); {
	case n < 22 || t.agent != "" && n < 70:
		input, size := object{"file_path": file}, 1_500+len(name)*len(name)*len(name)*3
		if rng.IntN(3) > 0 {
			input["offset"], input["limit"], size = 1+rng.IntN(400), 60, 2_200
		}
		t.tool("Read", input, 0, filler(fmt.Sprint(name, t.edits[file], input["offset"]), size), false)
	case n < 38 || t.agent != "":
		pattern := fmt.Sprint("symbol", rng.IntN(500))
		t.tool("Grep", object{"pattern": pattern}, 0, filler(pattern, 200+rng.IntN(2_500)), false)
	case n < 68:
		size, result := 300+rng.IntN(2_400), "String to replace not found in file."
		if !fails {
			result = "The file has been updated."
			t.edits[file]++
		}
		t.tool("Edit", object{"file_path": file, "new_string": filler(name, size)}, size, result, fails)
	case n < 88:
		t.tool("Bash", object{"command": t.project.test}, 0, filler(fmt.Sprint("test ", rng.Int()), int(300+rng.ExpFloat64()*2_500)), fails)
	case n < 96:
		t.tool("Bash", object{"command": "git diff"}, 0, filler(fmt.Sprint("diff ", rng.Int()), 400+rng.IntN(5_000)), false)
	case n < 98:
		t.tool("mcp__tracker__get_issue", object{"id": rng.IntN(900)}, 0, filler("issue", 3_000+rng.IntN(6_000)), false)
	default:
		t.delegate()
	}
}

func (t *transcript) tool(name string, input object, inputChars int, result string, failed bool) {
	id := "toolu_" + t.uuid()
	t.respond(inputChars+60, object{"type": "tool_use", "id": id, "name": name, "input": input})
	t.user([]object{{"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}}, len(result)+40)
}

func (t *transcript) delegate() {
	sub := newTranscript(t.rng, t.project, t.now)
	sub.id, sub.agent, sub.model, sub.branch = t.id, "a"+sub.id[:8], t.model, t.branch
	sub.boot()
	sub.user("Find where this is handled.", 30)
	for range 6 + t.rng.IntN(14) {
		sub.step()
	}
	report := filler("findings", 2_500)
	sub.say(report)
	t.subagents = append(t.subagents, sub)
	t.tool("Agent", object{"subagent_type": "Explore", "prompt": "Find where this is handled."}, 40, report, false)
}

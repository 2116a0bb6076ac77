// Package shell says what a shell command does, so that `cat f` can be compared with
// a read tool, and names it without its arguments, which may hold secrets.
//
// It never runs anything, and errs toward [Run]: a script is a read or a search only
// if all of it is.
package shell

import (
	"path"
	"slices"
	"strings"
)

// Action is what a command is for.
type Action uint8

// The actions, from least to most specific.
const (
	Run Action = iota
	Read
	Search
	Edit
	Write
)

// A Command is a script, summed up by its first program that matters.
type Command struct {
	Program    string // a bare name; empty when there is none that is safe to keep
	Subcommand string // only a known one of a known program
	Action     Action
	Path       string // the one file read, edited or written, joined to any `cd` before it
	From, To   int    // the lines read: 1-based, inclusive, and 0 for an open end

	// Simple is true for one program with no pipe, list, expansion or redirected output.
	Simple bool
	// Greps is true when the last program that matters is a grep, as in "ps | grep x". The
	// script then exits 1, in silence, if nothing matches.
	Greps bool
}

// Label returns the program with its subcommand, such as "go test".
func (c Command) Label() string {
	if c.Subcommand == "" {
		return c.Program
	}
	return c.Program + " " + c.Subcommand
}

// Parse sums up a script.
func Parse(script string) Command {
	all := stagesOf(script, 0)
	if len(all) == 0 {
		return Command{}
	}
	stages := all[:0] // if none matters, the first is still in place
	var dir string
	for _, st := range all {
		switch name := program(st.words[0]); {
		case name == "cd" && len(stages) == 0 && len(st.words) > 1:
			dir = Join(dir, st.words[len(st.words)-1])
		case !isSetup(name) || st.output != "":
			stages = append(stages, st)
		}
	}
	if len(stages) == 0 {
		stages = all[:1]
	}

	first := stages[0]
	c := classify(first)
	for _, st := range stages[1:] {
		c.follow(st)
	}
	c.Program = program(first.words[0])
	c.Subcommand = subcommand(c.Program, first.words[1:])
	c.Greps = isGrep(stages[len(stages)-1].words)
	c.Simple = len(all) == 1 && !first.dynamic && first.output == "" && len(script) <= maxScript
	if c.Action == Run || c.Action == Search || first.dynamic || c.Path == "" {
		c.Path, c.From, c.To = "", 0, 0
	} else {
		c.Path = Join(dir, c.Path)
	}
	return c
}

// stagesOf splits a script, looking through wrappers such as sudo and bash -c.
func stagesOf(script string, depth int) []stage {
	written := split(script)
	stages := written[:0]
	for _, st := range written {
		st.words = unwrap(st.words)
		switch w := st.words; {
		case len(w) == 0:
		case len(w) == 3 && depth < 2 && isShell(program(w[0])) && (w[1] == "-c" || w[1] == "-lc" || w[1] == "-Command"):
			stages = append(slices.Clip(stages), stagesOf(w[2], depth+1)...)
		default:
			stages = append(stages, st)
		}
	}
	return stages
}

func unwrap(words []string) []string {
	for len(words) > 0 {
		switch w := words[0]; {
		case strings.Contains(w, "="), oneOf(w, "{ } ! do then else if while"):
			words = words[1:]
		case oneOf(w, "sudo env time command exec nohup nice") && len(words) > 1 && !strings.HasPrefix(words[1], "-"):
			words = words[1:]
		case w == "timeout" && len(words) > 2 && !strings.HasPrefix(words[1], "-"):
			words = words[2:]
		default:
			return words
		}
	}
	return nil
}

// follow narrows what a command is known to do by a later stage.
func (c *Command) follow(st stage) {
	if c.Action != Read && c.Action != Search {
		c.Action = Run
		return
	}
	switch next := classify(st); {
	case st.piped && next.Action == Search:
		c.Action = Search
	case st.piped && next.Action == Read && next.Path == "":
		if c.From == 0 && c.To == 0 {
			c.From, c.To = next.From, next.To
		}
		if program(st.words[0]) == "tail" {
			c.Path = "" // which lines these were is unknown
		}
	case st.piped && c.Action == Search && oneOf(program(st.words[0]), "sort uniq wc cut tr"):
	case !st.piped && (next.Action == Read || next.Action == Search):
		c.Action, c.Path = max(c.Action, next.Action), ""
	default:
		c.Action = Run
	}
}

// program returns a word's bare name, or "" if it does not look like a program's.
func program(word string) string {
	name := word[strings.LastIndexAny(word, `/\`)+1:]
	name = strings.TrimSuffix(name, ".exe")
	odd := func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && !strings.ContainsRune("._+-", r)
	}
	const longest = 24 // most keys and tokens are longer
	if len(name) > longest || strings.ContainsFunc(name, odd) {
		return ""
	}
	return name
}

func isGrep(words []string) bool {
	name := program(words[0])
	grep := func(word string) bool { return oneOf(word, "grep egrep fgrep pgrep rg") }
	return grep(name) || name == "xargs" && slices.ContainsFunc(words, grep)
}

func isShell(name string) bool { return oneOf(name, "sh bash zsh dash pwsh powershell") }

func isSetup(name string) bool {
	return oneOf(name, "cd echo export set source . pwd true sleep for done fi pushd popd")
}

// oneOf reports whether a word is in a list separated by spaces.
func oneOf(word, list string) bool {
	for from := 0; word != "" && !strings.Contains(word, " "); {
		i := strings.Index(list[from:], word)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(word)
		if (start == 0 || list[start-1] == ' ') && (end == len(list) || list[end] == ' ') {
			return true
		}
		from = start + 1
	}
	return false
}

// Join resolves a path against a folder. Both may be from another system than this
// one, so the result always has forward slashes.
func Join(dir, file string) string {
	file = strings.ReplaceAll(file, `\`, "/")
	absolute := strings.HasPrefix(file, "/") || strings.HasPrefix(file, "~") || len(file) > 1 && file[1] == ':'
	if absolute || dir == "" {
		return path.Clean(file)
	}
	return path.Join(strings.ReplaceAll(dir, `\`, "/"), file)
}

func hasPrefixed(args []string, prefix string) bool {
	return slices.ContainsFunc(args, func(a string) bool { return strings.HasPrefix(a, prefix) })
}

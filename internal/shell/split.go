package shell

import "strings"

// A stage is one simple command of a script.
type stage struct {
	words   []string
	piped   bool   // it reads the stage before it
	output  string // the file that its standard output is sent to
	dynamic bool   // it has a variable, a substitution or a wildcard
}

// maxScript is how much of a script is looked at. Its nature shows well before that.
const maxScript = 4096

// split cuts a POSIX-like script into stages, up to its first here-document's body.
func split(script string) []stage {
	sp := splitter{script: script[:min(len(script), maxScript)], words: make([]string, 0, 16), stages: make([]stage, 0, 4)}
	for sp.pos < len(sp.script) {
		sp.step()
	}
	sp.endStage(false)
	return sp.stages
}

type splitter struct {
	script  string
	pos     int
	stages  []stage
	current stage
	heredoc bool

	words    []string // of all stages, so that they share one allocation
	unquoted []byte
}

func (sp *splitter) endStage(pipe bool) {
	if len(sp.current.words) > 0 {
		sp.stages = append(sp.stages, sp.current)
		sp.current = stage{}
	}
	sp.current.piped = sp.current.piped || pipe
}

func (sp *splitter) step() {
	rest := sp.script[sp.pos:]
	switch c := rest[0]; {
	case c == ' ' || c == '\t' || c == '\r':
		sp.pos++
	case strings.HasPrefix(rest, "\\\n"):
		sp.pos += 2
	case c == '#':
		line, _, _ := strings.Cut(rest, "\n")
		sp.pos += len(line)
	case c == '\n' && sp.heredoc:
		sp.pos = len(sp.script)
	case c == '<' || c == '>' || len(rest) > 1 && rest[1] == '>' && (c == '1' || c == '2' || c == '&'):
		sp.redirect()
	case strings.HasPrefix(rest, "||"):
		sp.pos += 2
		sp.endStage(false)
	case strings.IndexByte(";&|\n()", c) >= 0:
		sp.pos++
		sp.endStage(c == '|')
	default:
		word := sp.word()
		sp.words = append(sp.words, word)
		sp.current.words = sp.words[len(sp.words)-len(sp.current.words)-1:]
	}
}

func (sp *splitter) redirect() {
	start := sp.pos
	for sp.pos++; sp.pos < len(sp.script) && strings.IndexByte("<>&", sp.script[sp.pos]) >= 0; {
		sp.pos++
	}
	op := sp.script[start:sp.pos]
	for sp.pos < len(sp.script) && sp.script[sp.pos] == ' ' {
		sp.pos++
	}
	target := sp.word()
	switch op {
	case "<<":
		sp.heredoc = true
	case ">", ">>", "1>", "&>":
		sp.current.output = target
	}
}

// word reads one word and removes its quotes. Backslashes stay unless they escape
// something, so that Windows paths survive.
func (sp *splitter) word() string {
	start, plain := sp.pos, true
	var quote byte
	var nesting int
	text := sp.unquoted[:0]
	for ; sp.pos < len(sp.script); sp.pos++ {
		c := sp.script[sp.pos]
		if c|0x20-'a' < 26 || '+' <= c && c <= ':' || c == '_' { // most bytes, and never special
			if !plain {
				text = append(text, c)
			}
			continue
		}
		if quote == 0 && (nesting > 0 || c == '(' && sp.pos > start && strings.IndexByte("=$", sp.script[sp.pos-1]) >= 0) {
			// A list or a substitution is part of the word, and its words are no programs.
			if sp.current.dynamic = true; c == '(' {
				nesting++
			} else if c == ')' {
				nesting--
			}
		} else if quote == 0 && c <= '|' && strings.IndexByte(" \t\r\n;&|<>()", c) >= 0 {
			break
		}
		escape := c == '\\' && quote != '\'' && sp.pos+1 < len(sp.script) &&
			strings.IndexByte("\"'\\ $`;()|", sp.script[sp.pos+1]) >= 0
		toggle := (c == '"' || c == '\'') && (quote == 0 || quote == c)
		if plain && (escape || toggle) {
			plain, text = false, append(text, sp.script[start:sp.pos]...)
		}
		switch {
		case toggle:
			quote ^= c
			continue
		case escape:
			sp.pos++
			c = sp.script[sp.pos]
		case (c == '$' || c == '`') && quote != '\'', (c == '*' || c == '?') && quote == 0:
			sp.current.dynamic = true
		}
		if !plain {
			text = append(text, c)
		}
	}
	if plain {
		return sp.script[start:sp.pos]
	}
	sp.unquoted = text
	return string(text)
}

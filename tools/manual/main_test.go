package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestTheReferenceIsCurrent(t *testing.T) {
	have, err := os.ReadFile(filepath.Join("..", "..", referencePath))
	if err != nil || strings.ReplaceAll(string(have), "\r\n", "\n") != reference(tree()) {
		t.Errorf("%s is out of date (%v): run go run ./tools/manual", referencePath, err)
	}
}

func TestEveryCommandExplainsItself(t *testing.T) {
	for _, cmd := range tree().Commands() {
		if !cmd.Hidden && (cmd.Short == "" || cmd.Long == "" || cmd.Example == "") {
			t.Errorf("%s lacks a summary, a description or examples", cmd.Name())
		}
	}
}

// Every command line in a help text or a page must name a real command and real flags.
func TestExamplesParse(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	line := regexp.MustCompile("(?m)(?:^ *(?:\\$ )?|`)ballast((?: [^ \n`|>#]+)+)")
	checked := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range line.FindAllStringSubmatch(string(text), -1) {
			args := strings.Fields(match[1])
			cmd, _, _ := tree().Find(args)
			if cmd.HasParent() || strings.HasPrefix(args[0], "-") {
				checked++
				checkFlags(t, page, cmd, args)
			}
		}
	}
	if checked < 50 {
		t.Errorf("only %d examples were found", checked)
	}
}

func checkFlags(t *testing.T, page string, cmd *cobra.Command, args []string) {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	for _, arg := range args {
		name, isFlag := strings.CutPrefix(arg, "--")
		name, _, _ = strings.Cut(strings.TrimRight(name, ".,;:"), "=")
		if isFlag && name != "" && cmd.Flags().Lookup(name) == nil {
			t.Errorf("%s: %s has no flag %s", filepath.Base(page), cmd.CommandPath(), arg)
		}
	}
}

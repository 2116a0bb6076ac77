package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const internal = "github.com/ballast/ballast/internal/"

// layers is the direction in which data flows. A package, with those below its folder,
// may import its own folder and earlier lines, and nothing else of ours.
var layers = []string{
	"atomicfile jsonl price rawjson shell stats terms units demo testenv",
	"session config reduce calibration messages outline settings mockapi",
	"source repoindex receipt clienttest",
	"ledger install deny handoff",
	"analysis audit",
	"replay team live",
	"meter",
	"hook",
	"query",
	"report refresh",
	"render",
	"mcp",
	"cli",
}

// graph returns the imports of each of our packages, by its path below internal.
func graph(t *testing.T, field string) map[string][]string {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .`+field+` " "}}`, internal+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	imports := map[string][]string{}
	for line := range strings.Lines(strings.ReplaceAll(string(out), internal, "./")) {
		fields := strings.Fields(line)
		imports[fields[0]] = fields[1:]
	}
	if len(imports["./cli"]) == 0 {
		t.Fatalf("go list gave no graph:\n%s", out)
	}
	return imports
}

func folder(pkg string) string { return strings.Split(pkg, "/")[1] }

func layer(pkg string) int {
	return slices.IndexFunc(layers, func(line string) bool { return slices.Contains(strings.Fields(line), folder(pkg)) })
}

func TestImportsPointOneWay(t *testing.T) {
	for pkg, imports := range graph(t, "Imports") {
		if layer(pkg) < 0 {
			t.Errorf("%s is in no layer: add it to this test and to docs/architecture.md", pkg)
			continue
		}
		for _, imported := range imports {
			if strings.HasPrefix(imported, "./") && folder(imported) != folder(pkg) && layer(imported) >= layer(pkg) {
				t.Errorf("%s imports %s, which is not in an earlier layer", pkg, imported)
			}
		}
	}
}

func TestHooksAndAnalysesStayApart(t *testing.T) {
	for pkg, deps := range graph(t, "Deps") {
		var banned []string
		switch folder(pkg) {
		case "hook", "live", "meter":
			banned = []string{"./ledger", "./replay", "./team"}
		case "analysis":
			banned = []string{"./ledger", "./source", "./config"}
		}
		for _, dep := range banned {
			if slices.Contains(deps, dep) {
				t.Errorf("%s depends on %s", pkg, dep)
			}
		}
	}
}

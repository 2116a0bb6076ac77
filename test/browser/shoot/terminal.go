package main

import (
	"html"
	"regexp"
	"strings"
)

const terminalHead = `<!doctype html><meta charset="utf-8"><style>
body { margin: 0 }
pre { width: 82ch; margin: 0; padding: 22px 26px; background: #14181f; color: #cdd3dd; font: 14px/1.45 'JetBrains Mono', monospace; font-variant-ligatures: none }
.s1 { font-weight: bold; color: #fff } .s2, .s90 { color: #838c9b }
.s31 { color: #f4817a } .s32 { color: #56c993 } .s33 { color: #eab14f } .s34 { color: #7aa2f7 } .s35 { color: #c49cf0 } .s36 { color: #6cc7e6 }
</style><pre><span>`

// terminalPage shows output whose styles each run to the next escape, as ballast's do.
func terminalPage(output string) string {
	style := regexp.MustCompile(`\x1b\[[0-9;]*m`)
	return terminalHead + style.ReplaceAllStringFunc(html.EscapeString(strings.TrimRight(output, "\n")), func(escape string) string {
		return `</span><span class="s` + strings.ReplaceAll(escape[2:len(escape)-1], ";", " s") + `">`
	}) + "</span></pre>"
}

package cli

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"time"
)

// copyToClipboard gives text to the first clipboard program that takes it.
func (a *App) copyToClipboard(ctx context.Context, text []byte) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	for _, argv := range [][]string{{"pbcopy"}, {"wl-copy"}, {"xclip", "-selection", "clipboard"}, {"xsel", "-ib"}, {"clip.exe"}} {
		for _, dir := range filepath.SplitList(a.Env("PATH")) {
			if !filepath.IsAbs(dir) {
				continue
			}
			program := exec.CommandContext(ctx, filepath.Join(dir, argv[0]), argv[1:]...)
			program.Stdin = bytes.NewReader(text)
			if program.Run() == nil {
				return true
			}
		}
	}
	return false
}

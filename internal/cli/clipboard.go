package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// copyOut copies what a command has printed, and says so.
func (a *App) copyOut(ctx context.Context, text []byte) error {
	if !a.copyToClipboard(ctx, text) {
		return errors.New("found no clipboard: install wl-copy, xclip or xsel, or save the output to a file")
	}
	fmt.Fprintln(a.Err, "Copied to the clipboard. Nothing was sent.")
	return nil
}

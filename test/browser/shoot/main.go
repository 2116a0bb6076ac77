// Shoot takes a picture of a page, or of a terminal's output.
//
//	shoot [flags] FILE PICTURE
//
// A FILE that ends in .txt is terminal output, and a PICTURE that ends in .pdf is printed.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"github.com/ballast/ballast/test/browser"
)

func main() {
	screen := browser.Laptop()
	flag.Int64Var(&screen.Width, "width", screen.Width, "the screen's width")
	flag.Int64Var(&screen.Height, "height", screen.Height, "the screen's height")
	flag.Float64Var(&screen.Scale, "scale", screen.Scale, "pixels to a point")
	flag.BoolVar(&screen.Dark, "dark", false, "prefer a dark theme")
	script := flag.String("run", "", "JavaScript to run first")
	only := flag.String("only", "", "a `selector` of the element to take, in place of the screen")
	flag.Parse()
	if flag.NArg() != 2 {
		log.Fatal("usage: shoot [flags] FILE PICTURE")
	}
	if err := shoot(flag.Arg(0), flag.Arg(1), screen, *script, *only); err != nil {
		log.Fatal(err)
	}
}

func shoot(path, picture string, screen browser.Screen, script, only string) error {
	if filepath.Ext(path) == ".txt" {
		output, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		path, only = path+".html", "pre"
		if err := os.WriteFile(path, []byte(terminalPage(string(output))), 0o600); err != nil {
			return err
		}
		defer os.Remove(path)
	}
	ctx, stop, err := browser.Start(context.Background())
	if err != nil {
		return err
	}
	defer stop()
	tab, err := browser.Open(ctx, path, screen)
	if err != nil {
		return err
	}
	if err := tab.Do(chromedp.Evaluate[chromedp.Void](script, chromedp.EvalAwaitPromise)); err != nil {
		return err
	}
	take := chromedp.CaptureScreenshot()
	if filepath.Ext(picture) == ".pdf" {
		take = chromedp.PrintToPDF()
	} else if only != "" {
		take = chromedp.Screenshot(chromedp.CSS(only))
	}
	image, err := chromedp.Run(tab.Context, take)
	if err != nil {
		return err
	}
	for _, fault := range tab.Faults() {
		log.Print(fault)
	}
	return os.WriteFile(picture, image, 0o644)
}

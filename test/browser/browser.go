// Package browser drives a real Chromium, to test the report page, time it and take its
// picture. It is a module of its own, so that ballast does not depend on chromedp.
package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// Start starts Debian's chromium with a home of its own, and no host but loopback.
func Start(ctx context.Context) (browser context.Context, stop func(), err error) {
	home, err := os.MkdirTemp("", "ballast-chromium")
	if err != nil {
		return nil, nil, err
	}
	allocator, release := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.UserDataDir(filepath.Join(home, "profile")),
		chromedp.NoInheritEnv, chromedp.Env("HOME="+home, "PATH="+os.Getenv("PATH")),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // the sandbox refuses to run as root
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("font-render-hinting", "none"), chromedp.DisableGPU,
	)...)
	browser, quit := chromedp.NewContext(allocator)
	stop = func() {
		quit()
		release()
		_ = os.RemoveAll(home) // the system clears its temporary folder in time
	}
	if err := chromedp.Do(browser); err != nil {
		stop()
		return nil, nil, fmt.Errorf("start chromium: %w", err)
	}
	return browser, stop, nil
}

// A Screen is what a page is shown on. Motion is always reduced, so that nothing is
// caught half way.
type Screen struct {
	Width, Height int64
	Scale         float64
	Dark          bool
}

// Laptop is the usual screen.
func Laptop() Screen { return Screen{Width: 1280, Height: 800, Scale: 1} }

// A Tab is one open page.
type Tab struct {
	Context context.Context
	Close   func()

	address string
	mu      sync.Mutex
	faults  []string
}

// Open opens a file, and returns when it has been drawn.
func Open(browser context.Context, path string, screen Screen) (*Tab, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	tab := &Tab{address: (&url.URL{Scheme: "file", Path: path}).String()}
	tab.Context, tab.Close = chromedp.NewContext(browser, chromedp.WithListener(tab.listen))
	media := []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}}
	if screen.Dark {
		media = append(media, &emulation.MediaFeature{Name: "prefers-color-scheme", Value: "dark"})
	}
	if _, err = chromedp.Call(tab.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: media}); err == nil {
		err = tab.Do(chromedp.EmulateViewport(screen.Width, screen.Height, chromedp.EmulateScale(screen.Scale)), chromedp.Navigate(tab.address))
	}
	if err != nil {
		tab.Close()
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return tab, nil
}

// Do runs some steps, and waits until what they changed has been drawn.
func (t *Tab) Do(steps ...chromedp.Action[chromedp.Void]) error {
	if err := chromedp.Do(t.Context, steps...); err != nil {
		return err
	}
	_, err := Eval[bool](t, `new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(true))))`)
	return err
}

// Eval returns the value of an expression, awaited.
func Eval[T any](t *Tab, expression string) (T, error) {
	return chromedp.Run(t.Context, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Faults returns the page's exceptions, console messages and requests so far.
func (t *Tab) Faults() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.faults
}

func (t *Tab) listen(event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		t.faults = append(t.faults, "exception: "+e.ExceptionDetails.Text+" "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		t.faults = append(t.faults, "console."+string(e.Type))
	case *log.EventEntryAdded:
		t.faults = append(t.faults, "log: "+e.Entry.Text)
	case *network.EventRequestWillBeSent:
		if to := e.Request.URL; to != t.address && !strings.HasPrefix(to, "data:") {
			t.faults = append(t.faults, "request: "+to)
		}
	}
}

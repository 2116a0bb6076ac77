// Usable times a report page in Chromium: from the start of loading until it is drawn,
// and then until the dearest session is open and drawn. It prints medians.
//
//	usable FILE
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/chromedp/chromedp"

	"github.com/ballast/ballast/test/browser"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: usable FILE")
	}
	const runs = 5
	var drawn, opened []float64
	for range runs {
		ms, err := measure(os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		drawn, opened = append(drawn, ms[0]), append(opened, ms[1])
	}
	slices.Sort(drawn)
	slices.Sort(opened)
	fmt.Printf("page drawn after          %5.2f s   (target under 2; median of %d)\n", drawn[runs/2]/1000, runs)
	fmt.Printf("and a session open after  %5.2f s\n", opened[runs/2]/1000)
}

// measure starts a browser of its own, so that nothing is cached.
func measure(path string) (ms [2]float64, err error) {
	ctx, stop, err := browser.Start(context.Background())
	if err != nil {
		return ms, err
	}
	defer stop()
	tab, err := browser.Open(ctx, path, browser.Laptop())
	if err != nil {
		return ms, err
	}
	if ms[0], err = browser.Eval[float64](tab, `document.querySelector('#spend rect').ownerDocument && performance.now()`); err != nil {
		return ms, err
	}
	if err := tab.Do(chromedp.Evaluate[chromedp.Void](`document.querySelector('.open').click()`)); err != nil {
		return ms, err
	}
	ms[1], err = browser.Eval[float64](tab, `document.querySelector('.stratum').ownerDocument && performance.now()`)
	if faults := tab.Faults(); err == nil && faults != nil {
		err = fmt.Errorf("the page has faults: %q", faults)
	}
	return ms, err
}

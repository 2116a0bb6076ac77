// Usable times a report page in Chromium: from the start of loading until it is drawn,
// and then until the dearest session is open and drawn. It prints medians.
//
//	usable FILE
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/performance"
	"github.com/chromedp/chromedp"

	"github.com/ballast/ballast/test/browser"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: usable FILE")
	}
	const runs = 5
	var drawn, opened, busy []float64
	for range runs {
		ms, err := measure(os.Args[1])
		if err != nil {
			log.Fatal(err)
		}
		drawn, opened, busy = append(drawn, ms[0]), append(opened, ms[1]), append(busy, ms[2])
	}
	slices.Sort(drawn)
	slices.Sort(opened)
	slices.Sort(busy)
	fmt.Printf("page drawn after          %5.2f s   (target under 2; median of %d)\n", drawn[runs/2]/1000, runs)
	fmt.Printf("and a session open after  %5.2f s\n", opened[runs/2]/1000)
	fmt.Printf("CPU time of the tab       %5.2f s   (for both)\n", busy[runs/2]/1000)
}

// measure starts a browser of its own, so that nothing is cached.
func measure(path string) (ms [3]float64, err error) {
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
	if ms[1], err = browser.Eval[float64](tab, `document.querySelector('.stratum').ownerDocument && performance.now()`); err != nil {
		return ms, err
	}
	ms[2], err = cpuMillis(tab)
	if faults := tab.Faults(); err == nil && faults != nil {
		err = fmt.Errorf("the page has faults: %q", faults)
	}
	return ms, err
}

// cpuMillis returns the CPU time of the tab's process, which a busy machine does
// not stretch as it does the clock's.
func cpuMillis(tab *browser.Tab) (float64, error) {
	if _, err := chromedp.Call(tab.Context, performance.Enable, performance.EnableParams{}); err != nil {
		return 0, err
	}
	result, err := chromedp.Call(tab.Context, performance.GetMetrics, cdp.Empty{})
	if err != nil {
		return 0, err
	}
	for _, metric := range result.Metrics {
		if metric.Name == "ProcessTime" {
			return 1000 * metric.Value, nil
		}
	}
	return 0, errors.New("chromium gave no ProcessTime")
}

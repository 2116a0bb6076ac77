package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// prepareHeap suits the heap to loading a history, which keeps most of what it allocates.
// By default the collector would scan a small history five times while it loads, and let
// a large one take twice its size (bench/history.sh).
func prepareHeap() {
	const (
		firstGoal = 96 << 20
		headroom  = 40 << 20 // or half the live heap, if that is more
		goMinimum = 4 << 20  // the runtime's first goal at GOGC=100
	)
	debug.SetGCPercent(-1)
	preferHugePages(firstGoal)
	debug.SetGCPercent(100 * firstGoal / goMinimum)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	afterEachCollection(func() {
		metrics.Read(live)
		debug.SetGCPercent(int(max(100*headroom/max(live[0].Value.Uint64(), goMinimum), 50)))
	})
}

func afterEachCollection(fn func()) {
	runtime.AddCleanup(new(*byte), func(struct{}) {
		fn()
		afterEachCollection(fn)
	}, struct{}{})
}

package term

import (
	"fmt"
	"io"
	"sync"
	"time"
)

// A Progress is a bar that appears only when the work turns out to be slow. It is
// safe for concurrent use.
type Progress struct {
	out   io.Writer
	label string
	now   func() time.Time

	mu    sync.Mutex
	next  time.Time // when to draw again
	shown bool
}

// NewProgress starts the clock of a bar on a terminal.
func NewProgress(out io.Writer, label string, now func() time.Time) *Progress {
	const patience = 500 * time.Millisecond
	return &Progress{out: out, label: label, now: now, next: now().Add(patience)}
}

// Update reports that done of total bytes are behind us.
func (p *Progress) Update(done, total int64) {
	const width, interval = 24, 80 * time.Millisecond
	p.mu.Lock()
	defer p.mu.Unlock()
	now := p.now()
	if now.Before(p.next) || total <= 0 {
		return
	}
	p.next, p.shown = now.Add(interval), true
	share := float64(done) / float64(total)
	fmt.Fprintf(p.out, "\r%s %-*s %3.0f%% of %d MB\x1b[K", p.label, width, bar(share, width), 100*share, total/1e6)
}

// Clear removes the bar.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown {
		fmt.Fprint(p.out, "\r\x1b[K")
		p.shown = false
	}
}

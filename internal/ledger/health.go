package ledger

import (
	"context"
	"errors"
	"os"
)

// Health is the state of a ledger that could be opened.
type Health struct {
	Format    int
	SizeBytes int64
	Files     int
}

// Check runs SQLite's own test of the whole file.
func (l *Ledger) Check(ctx context.Context) (Health, error) {
	if l.db == nil {
		return Health{}, l.NotSaved
	}
	var h Health
	var verdict string
	err := l.db.QueryRowContext(ctx, `SELECT user_version, (SELECT count(*) FROM files), (SELECT * FROM pragma_quick_check LIMIT 1)
		FROM pragma_user_version`).Scan(&h.Format, &h.Files, &verdict)
	if err != nil {
		return h, l.explain(err)
	}
	if verdict != "ok" {
		return h, &DamagedError{l.path, errors.New(verdict)}
	}
	info, err := os.Stat(l.path)
	if err == nil {
		h.SizeBytes = info.Size()
	}
	return h, err
}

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
}

// Examine runs SQLite's own test of the whole ledger at path.
func Examine(ctx context.Context, path string) (Health, error) {
	l, err := Open(ctx, path)
	if err != nil {
		return Health{}, err
	}
	defer l.Close()
	return l.check(ctx)
}

func (l *Ledger) check(ctx context.Context) (Health, error) {
	if l.db == nil {
		return Health{}, l.NotSaved
	}
	var h Health
	var verdict string
	err := l.db.QueryRowContext(ctx, `SELECT user_version, (SELECT * FROM pragma_quick_check LIMIT 1)
		FROM pragma_user_version`).Scan(&h.Format, &verdict)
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

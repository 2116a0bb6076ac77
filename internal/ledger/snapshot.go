package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/source"
)

// An entry is what is known of one file.
type entry struct {
	source.File // without a path, until the file is met again

	id       int64
	revision int64 // 0 if it is not stored
	version  int64
	seen     sighting
	print    uint64 // the fingerprint at the cursor
}

// A Snapshot is the whole ledger at one moment.
type Snapshot struct {
	ledger     *Ledger
	entries    map[int64]*entry
	forgotten  tombstones
	generation int64
}

// Read returns everything in the ledger. It fails only on a damaged one: when the
// disk or a lock is in the way, the snapshot is empty and nothing more is saved.
func (l *Ledger) Read(ctx context.Context) (*Snapshot, error) {
	s := l.emptySnapshot()
	if l.db == nil {
		return s, nil
	}
	err := l.explain(s.read(ctx))
	if IsRefusal(err) {
		return nil, err
	} else if err != nil {
		l.NotSaved, s = err, l.emptySnapshot()
	}
	return s, nil
}

func (l *Ledger) emptySnapshot() *Snapshot {
	return &Snapshot{ledger: l, entries: map[int64]*entry{}, forgotten: tombstones{l.hasher, map[tombstone]session.Millis{}}}
}

func (s *Snapshot) read(ctx context.Context) error {
	tx, err := s.ledger.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return err
	}
	return errors.Join(s.readIn(ctx, tx), tx.Rollback())
}

func (s *Snapshot) readIn(ctx context.Context, tx *sql.Tx) error {
	if err := tx.QueryRowContext(ctx, `SELECT generation FROM ledger`).Scan(&s.generation); err != nil {
		return err
	}
	err := eachRow(ctx, tx, `SELECT kind, id, before FROM forgotten`, func(rows *sql.Rows) error {
		var t tombstone
		var before session.Millis
		err := rows.Scan(&t.kind, &t.id, &before)
		s.forgotten.before[t] = before
		return err
	})
	if err != nil {
		return err
	}
	err = eachRow(ctx, tx, `SELECT id, revision, agent, version, size, stamp, inode, cursor, line, fingerprint, skipped, notes FROM files`,
		s.readEntry)
	if err != nil {
		return err
	}
	return s.readLogs(ctx, tx)
}

func (s *Snapshot) readEntry(rows *sql.Rows) error {
	e := &entry{}
	var line, fingerprint int64
	var notes string
	err := rows.Scan(&e.id, &e.revision, &e.Agent, &e.version, &e.seen.size, &e.seen.stamp, &e.seen.inode,
		&e.Cursor.Offset, &line, &fingerprint, &e.Skipped, &notes)
	if err != nil {
		return err
	}
	if notes != "" && json.Unmarshal([]byte(notes), &e.Notes) != nil {
		return errBlob
	}
	e.Cursor.Line, e.print = int(line), uint64(fingerprint)
	s.entries[e.id] = e
	return nil
}

// readLogs decodes on all processors while one goroutine pulls rows from SQLite.
func (s *Snapshot) readLogs(ctx context.Context, tx *sql.Tx) error {
	type row struct {
		file int64
		blob []byte
		log  *session.Log
	}
	queue := make(chan *row, 256)
	var decoders errgroup.Group
	for range runtime.GOMAXPROCS(0) {
		decoders.Go(func() (failure error) {
			for r := range queue {
				var err error
				if r.log, err = decode(r.blob); err != nil {
					failure = err
				}
				r.blob = nil
			}
			return failure
		})
	}
	var all []*row
	err := eachRow(ctx, tx, `SELECT file, facts FROM logs`, func(rows *sql.Rows) error {
		r := &row{}
		if err := rows.Scan(&r.file, (*ownedBytes)(&r.blob)); err != nil {
			return err
		}
		all = append(all, r)
		queue <- r
		return nil
	})
	close(queue)
	if err := errors.Join(err, decoders.Wait()); err != nil {
		return err
	}
	for _, r := range all {
		e := s.entries[r.file]
		if e == nil {
			return errBlob
		}
		e.Logs = append(e.Logs, r.log)
	}
	return nil
}

// ownedBytes takes a blob as the driver allocated it, saving a second copy.
type ownedBytes []byte

func (b *ownedBytes) Scan(value any) error {
	*b, _ = value.([]byte) // anything else then fails to decode
	return nil
}

func eachRow(ctx context.Context, tx *sql.Tx, query string, fn func(*sql.Rows) error) error {
	rows, err := tx.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := fn(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Logs returns every log, in no order. They are the snapshot's own.
func (s *Snapshot) Logs() []*session.Log {
	logs := make([]*session.Log, 0, len(s.entries))
	for _, e := range s.entries {
		logs = append(logs, e.Logs...)
	}
	return logs
}

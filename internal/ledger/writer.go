package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"reflect"
	"time"
)

// A change is one file's new state, encoded before anything else can touch its logs.
type change struct {
	id, revision int64 // the revision that it builds on
	row          []any // nil to remove the file
	keys         []string
	blobs        [][]byte
}

func changeOf(e *entry) change {
	notes := ""
	if n := e.Notes; !reflect.ValueOf(n).IsZero() {
		data, _ := json.Marshal(n) // plain data cannot fail
		notes = string(data)
	}
	c := change{id: e.id, revision: e.revision, row: []any{
		e.id, e.revision + 1, e.Agent, e.version, e.seen.size, e.seen.stamp, e.seen.inode,
		e.Cursor.Offset, e.Cursor.Line, int64(e.print), e.Skipped, notes,
	}}
	for _, l := range e.Logs {
		c.keys, c.blobs = append(c.keys, l.Key), append(c.blobs, encode(l))
	}
	return c
}

// statements are those that store changes, prepared for one transaction.
type statements struct{ revision, dropLogs, dropFile, putFile, putLog *sql.Stmt }

func prepare(ctx context.Context, tx *sql.Tx) (*statements, error) {
	var errs []error
	one := func(query string) *sql.Stmt {
		stmt, err := tx.PrepareContext(ctx, query) // closed with the transaction
		errs = append(errs, err)
		return stmt
	}
	st := &statements{
		revision: one(`SELECT coalesce((SELECT revision FROM files WHERE id = ?), 0)`),
		dropLogs: one(`DELETE FROM logs WHERE file = ?`),
		dropFile: one(`DELETE FROM files WHERE id = ?`),
		putFile: one(`REPLACE INTO files (id, revision, agent, version, size, stamp, inode, cursor, line, fingerprint, skipped, notes)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`),
		putLog: one(`REPLACE INTO logs (file, key, facts) VALUES (?, ?, ?)`),
	}
	return st, errors.Join(errs...)
}

// store makes a change, unless another process has written the file since the snapshot.
// That one's state is as whole as ours, and may be newer.
func (st *statements) store(ctx context.Context, c change) error {
	var revision int64
	if err := st.revision.QueryRowContext(ctx, c.id).Scan(&revision); err != nil || revision != c.revision {
		return err
	}
	if revision != 0 {
		if _, err := st.dropLogs.ExecContext(ctx, c.id); err != nil {
			return err
		}
	}
	if c.row == nil {
		_, err := st.dropFile.ExecContext(ctx, c.id)
		return err
	}
	for i, blob := range c.blobs {
		if _, err := st.putLog.ExecContext(ctx, c.id, c.keys[i], blob); err != nil {
			return err
		}
	}
	_, err := st.putFile.ExecContext(ctx, c.row...)
	return err
}

// A writer saves changes in the background, in batches: large enough that waiting for
// the disk is a small part, small enough that a killed import keeps most of its work.
type writer struct {
	snapshot *Snapshot
	started  time.Time
	queue    chan change
	done     chan error
	disabled bool
}

const batchBytes = 2 << 20

func (s *Snapshot) startWriter(ctx context.Context) *writer {
	w := &writer{snapshot: s, started: time.Now(), queue: make(chan change, 512), done: make(chan error, 1), disabled: s.ledger.NotSaved != nil}
	go func() { w.done <- w.run(ctx) }()
	return w
}

func (w *writer) save(e *entry) {
	if !w.disabled {
		w.queue <- changeOf(e)
	}
}

func (w *writer) remove(e *entry) {
	if !w.disabled {
		w.queue <- change{id: e.id, revision: e.revision}
	}
}

// finish waits for the last batch. Only damage is an error; the rest is NotSaved.
func (w *writer) finish() error {
	close(w.queue)
	l := w.snapshot.ledger
	err := l.explain(<-w.done)
	if IsRefusal(err) {
		return err
	} else if err != nil {
		l.NotSaved = err
	}
	return nil
}

func (w *writer) run(ctx context.Context) (err error) {
	var batch []change
	size := 0
	flush := func() {
		if err == nil && len(batch) > 0 {
			err = w.commit(ctx, batch)
		}
		batch, size = nil, 0
	}
	for c := range w.queue {
		batch = append(batch, c)
		for _, blob := range c.blobs {
			size += len(blob)
		}
		if size >= batchBytes {
			flush()
		}
	}
	flush()
	return err
}

func (w *writer) commit(ctx context.Context, batch []change) error {
	return w.snapshot.ledger.inTransaction(ctx, func(tx *sql.Tx) error {
		// If something was forgotten meanwhile, these changes might bring it back.
		var generation int64
		err := tx.QueryRowContext(ctx, `SELECT generation FROM ledger`).Scan(&generation)
		if err != nil || generation != w.snapshot.generation {
			return err
		}
		st, err := prepare(ctx, tx)
		for i := 0; err == nil && i < len(batch); i++ {
			err = st.store(ctx, batch[i])
		}
		return err
	})
}

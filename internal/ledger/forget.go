package ledger

import (
	"context"
	"database/sql"
	"slices"

	"github.com/ballast/ballast/internal/session"
	"github.com/ballast/ballast/internal/source"
)

// Forgetting says what to remove for good.
type Forgetting struct {
	// Sessions go whole, with whatever is appended to them later and every copy of
	// their calls in other sessions.
	Sessions []*session.Session
	// Before removes the calls before a time: those of Projects, or all if there are none.
	Before   session.Millis
	Projects []string
	// Calls go wherever they turn up, as in an export that spells their project otherwise.
	Calls []session.Hash
}

// A tombstone keeps something from being imported again. It names it only by hash.
type tombstone struct {
	kind string
	id   int64
}

type tombstones struct {
	hasher *source.Hasher
	before map[tombstone]session.Millis // the time matters only for project and time
}

func (t tombstones) session(agent, id string) tombstone {
	return tombstone{"session", int64(t.hasher.Sum([]byte(agent + "\x00" + id)))}
}

func (t tombstones) project(name string) tombstone {
	return tombstone{"project", int64(t.hasher.Sum([]byte(name)))}
}

func callTombstone(c *session.Call) tombstone { return tombstone{"call", int64(c.ID)} }
func timeTombstone() tombstone                { return tombstone{kind: "time"} }

func (t tombstones) has(key tombstone) bool {
	_, ok := t.before[key]
	return ok
}

func (t tombstones) add(f Forgetting) {
	mark := func(key tombstone, before session.Millis) { t.before[key] = max(t.before[key], before) }
	for _, s := range f.Sessions {
		mark(t.session(s.Agent, s.ID), 0)
		for _, thread := range s.Threads {
			if thread.Role == session.Subagent {
				mark(t.session(s.Agent, thread.ID), 0) // its own subagents may be logged under it
			}
			for i := range thread.Calls {
				if c := &thread.Calls[i]; !c.Copied {
					mark(callTombstone(c), 0)
				}
			}
		}
	}
	for _, id := range f.Calls {
		mark(callTombstone(&session.Call{ID: id}), 0)
	}
	for _, name := range f.Projects {
		mark(t.project(name), f.Before)
	}
	if f.Before != 0 && len(f.Projects) == 0 {
		mark(timeTombstone(), f.Before)
	}
}

// apply removes what was forgotten from a file, and reports whether there was any.
func (t tombstones) apply(e *entry) (changed bool) {
	if len(t.before) == 0 {
		return false
	}
	e.Logs = slices.DeleteFunc(e.Logs, func(l *session.Log) bool {
		if t.has(t.session(l.Agent, l.ID)) {
			changed = true
			return true
		}
		if t.has(t.session(l.Agent, l.Parent)) {
			l.Parent, changed = "", true
		}
		before := max(t.before[timeTombstone()], t.before[t.project(l.Project)])
		touched := false
		l.Threads = slices.DeleteFunc(l.Threads, func(thread *session.Thread) bool {
			dropped := thread.Drop(func(c *session.Call) bool { return c.Time != 0 && c.Time < before || t.has(callTombstone(c)) })
			touched = touched || dropped
			return dropped && len(thread.Calls) == 0
		})
		changed = changed || touched
		return touched && !slices.ContainsFunc(l.Threads, func(t *session.Thread) bool { return len(t.Calls) > 0 })
	})
	if changed {
		e.Cursor = source.Cursor{} // the importer could not go on from what is left
	}
	return changed
}

// Forget removes facts from the ledger, overwrites the space that they took, and keeps
// them from being imported again.
func (l *Ledger) Forget(ctx context.Context, f Forgetting) error {
	err := l.inTransaction(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx, `UPDATE ledger SET generation = generation + 1`); err != nil {
			return err
		}
		s := l.emptySnapshot()
		if err := s.readIn(ctx, tx); err != nil {
			return err
		}
		s.forgotten.add(f)
		if err := s.forgotten.store(ctx, tx); err != nil {
			return err
		}
		st, err := prepare(ctx, tx)
		for _, e := range s.entries {
			if err == nil && s.forgotten.apply(e) {
				err = st.store(ctx, changeOf(e))
			}
		}
		return err
	})
	if err == nil {
		_, err = l.db.ExecContext(ctx, `VACUUM`) // free pages still hold earlier versions
	}
	return l.explain(err)
}

func (t tombstones) store(ctx context.Context, tx *sql.Tx) error {
	put, err := tx.PrepareContext(ctx, `REPLACE INTO forgotten (kind, id, before) VALUES (?, ?, ?)`)
	if err != nil {
		return err
	}
	defer put.Close()
	for key, before := range t.before {
		if _, err := put.ExecContext(ctx, key.kind, key.id, int64(before)); err != nil {
			return err
		}
	}
	return nil
}

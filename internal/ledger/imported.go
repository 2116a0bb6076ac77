package ledger

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/ballast/ballast/internal/session"
)

// Imported is what an import did, in calls that are not estimates.
type Imported struct {
	New       int64 // that the ledger did not have
	Known     int64 // that it had
	Forgotten int64 // that it was told to forget, and so left out
}

// Import stores logs from other machines: all of them, or on an error none. It takes
// the logs over.
//
// Each person's and machine's accounts of a session share one entry, keyed by their
// content. An account goes when another says all that it does and more. What is stored
// therefore depends only on the set of logs ever imported, and not on their order.
func (l *Ledger) Import(ctx context.Context, logs []*session.Log) (result Imported, err error) {
	err = l.inTransaction(ctx, func(tx *sql.Tx) error {
		s := l.emptySnapshot()
		if err := s.readIn(ctx, tx); err != nil {
			return err
		}
		offered, known := requestsOf(logs), requestsOf(s.Logs())
		for _, log := range logs {
			log.Key = fmt.Sprintf("%016x", xxh3.Hash(encode(log)))
		}
		incoming := &entry{}
		incoming.Logs = logs
		s.forgotten.apply(incoming)
		result = tally(offered, requestsOf(incoming.Logs), known)

		changed := map[*entry]bool{}
		for _, log := range incoming.Logs {
			// No path holds a NUL, so this is no transcript's entry.
			e := s.entry(strings.Join([]string{"", log.Person, log.Machine, log.Agent, log.ID}, "\x00"))
			if e.Agent = log.Agent; e.addAccount(log) {
				changed[e] = true
			}
		}
		st, err := prepare(ctx, tx)
		for e := range changed {
			if err == nil {
				err = st.store(ctx, changeOf(e))
			}
		}
		return err
	})
	return result, l.explain(err)
}

// requestsOf returns how many requests each call stands for.
func requestsOf(logs []*session.Log) map[session.Hash]int32 {
	requests := map[session.Hash]int32{}
	for _, l := range logs {
		for _, t := range l.Threads {
			for i := 0; i < len(t.Calls) && !l.Estimated; i++ {
				requests[t.Calls[i].ID] = max(requests[t.Calls[i].ID], t.Calls[i].Requests)
			}
		}
	}
	return requests
}

func tally(offered, kept, known map[session.Hash]int32) (r Imported) {
	for id, n := range offered {
		switch {
		case kept[id] == 0:
			r.Forgotten += int64(n)
		case known[id] > 0:
			r.Known += int64(n)
		default:
			r.New += int64(n)
		}
	}
	return r
}

// addAccount reports whether the log was worth adding.
func (e *entry) addAccount(log *session.Log) bool {
	if slices.ContainsFunc(e.Logs, func(have *session.Log) bool { return have.Key == log.Key || supersedes(have, log) }) {
		return false
	}
	e.Logs = append(slices.DeleteFunc(e.Logs, func(have *session.Log) bool { return supersedes(log, have) }), log)
	return true
}

// supersedes reports whether l has more calls than other, and each of other's at least
// as complete.
func supersedes(l, other *session.Log) bool {
	type place struct {
		thread string
		call   session.Hash
	}
	outputs := map[place]session.Tokens{}
	for _, t := range l.Threads {
		for i := range t.Calls {
			outputs[place{t.ID, t.Calls[i].ID}] = t.Calls[i].Output
		}
	}
	calls := 0
	for _, t := range other.Threads {
		for i := range t.Calls {
			if output, ok := outputs[place{t.ID, t.Calls[i].ID}]; !ok || output < t.Calls[i].Output {
				return false
			}
			calls++
		}
	}
	return calls < len(outputs)
}

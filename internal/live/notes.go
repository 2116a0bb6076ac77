package live

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/ballast/ballast/internal/atomicfile"
)

// maxNoteBytes is how far back notes are looked for: some 40,000 of them.
const maxNoteBytes = 1 << 20

// Notes is a list of keyed values that processes add to without a lock.
//
// A note is "\n", the key's hash in hex, a space and the quoted value, appended in
// one write. The system orders appends, so of several processes that add one key,
// all agree on which was first. A torn note is ignored and hides no other.
type Notes struct {
	store *Store
	path  string // empty when nothing is kept
}

// SessionNotes returns the notes that last as long as the session, shared by its threads.
func (s *Session) SessionNotes() *Notes { return &Notes{s.Store, s.sessionFile("notes")} }

// ContextNotes returns the notes on what is in this thread's context. They start
// afresh when the transcript shows a compaction, and on [Session.Reset].
func (s *Session) ContextNotes() *Notes {
	return &Notes{s.Store, s.threadFile("context-" + strconv.FormatInt(int64(s.Position().Epoch), 36))}
}

// Reset forgets what is in the thread's context.
func (s *Session) Reset() {
	if err := os.Remove(s.ContextNotes().path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.Fail("reset notes", err)
	}
}

func notePrefix(key string) string {
	return "\n" + strconv.FormatUint(xxh3.HashString(key), 16) + " "
}

func valuesIn(data []byte, key string) []string {
	var values []string
	for prefix := []byte(notePrefix(key)); ; {
		_, rest, found := bytes.Cut(data, prefix)
		if !found {
			return values
		}
		quoted, _, _ := bytes.Cut(rest, []byte("\n"))
		if value, err := strconv.Unquote(string(quoted)); err == nil {
			values = append(values, value)
		}
		data = rest[len(quoted):]
	}
}

// Values returns the values noted under a key, oldest first.
func (n *Notes) Values(key string) []string {
	data, _ := readTail(n.path, maxNoteBytes) // no file, no notes
	return valuesIn(data, key)
}

// Add notes a value, and returns those noted under the key before it. If the note
// could not be kept, the failure is logged and ok is false.
func (n *Notes) Add(key, value string) (earlier []string, ok bool) {
	return n.add(key, value, maxNoteBytes)
}

// Once reports whether this is the first time that it is asked about a key. It is
// false when that cannot be recorded, as what must happen once had better not happen.
func (n *Notes) Once(key string) bool {
	if len(n.Values(key)) > 0 {
		return false
	}
	earlier, ok := n.Add(key, "")
	return ok && len(earlier) == 0
}

func (n *Notes) add(key, value string, lookBack int64) (earlier []string, ok bool) {
	if n.path == "" {
		return nil, false
	}
	before, err := appendTo(n.path, notePrefix(key)+strconv.Quote(value), lookBack)
	if err != nil {
		n.store.Fail("keep a note", err)
	}
	return valuesIn(before, key), err == nil
}

// appendTo adds text to a file in one write, and returns the bytes just before it.
func appendTo(path, text string, lookBack int64) ([]byte, error) {
	const flags = os.O_RDWR | os.O_APPEND | os.O_CREATE
	f, err := os.OpenFile(path, flags, atomicfile.Private)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
			f, err = os.OpenFile(path, flags, atomicfile.Private)
		}
	}
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if _, err := f.WriteString(text); err != nil {
		return nil, err
	}
	end, err := f.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil, err
	}
	return readBefore(f, max(end-int64(len(text)), 0), lookBack)
}

// Claim reports whether the installation named via is the one to act on an event.
// An agent gives every installation the same payload, and the first to note it wins.
// When the same one sees a payload again, the event has happened again.
func (s *Session) Claim(payload []byte, via string) bool {
	const (
		together = 10 * time.Second // agents start an event's hooks at once, or in turn
		lookBack = 16 << 10
	)
	events := Notes{s.Store, s.sessionFile("events")}
	earlier, _ := events.add(string(payload), strconv.FormatInt(s.Now.UnixMilli(), 36)+" "+via, lookBack)
	for _, claim := range earlier {
		stamp, first, _ := strings.Cut(claim, " ")
		if at, err := strconv.ParseInt(stamp, 36, 64); err == nil && s.Now.Sub(time.UnixMilli(at)).Abs() < together {
			return first == via
		}
	}
	return true
}

// Package ledger keeps the facts of transcripts in SQLite, for after they are deleted.
//
// It stores each file's logs as the importer gave them, before any comparison with
// other files, so the answer from the ledger is always the answer from a fresh import.
// A file's logs and its cursor change in one transaction, and always as a whole. A
// crash or a rival process can therefore leave a file behind, which the next run
// makes up for, but never half counted.
//
// It holds no text of any conversation and no dollars. It is never deleted or rebuilt.
package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/ballast/ballast/internal/source"
)

// A Ledger is an open ledger. It is for one goroutine at a time.
type Ledger struct {
	path   string
	db     *sql.DB // nil when none could be made
	hasher *source.Hasher

	// NotSaved is why changes are not being kept, or nil. Reading goes on regardless.
	NotSaved error
}

// A NewerError is a ledger that a later version of ballast wrote.
type NewerError struct {
	Path    string
	Version int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("the ledger %s has format %d, from a newer ballast than this one, and was left untouched; "+
		"upgrade ballast, or name transcripts as PATH to do without it", e.Path, e.Version)
}

// A DamagedError is a ledger that cannot be read.
type DamagedError struct {
	Path string
	Err  error
}

func (e *DamagedError) Unwrap() error { return e.Err }

func (e *DamagedError) Error() string {
	return fmt.Sprintf("the ledger %s is damaged (%v) and was left as it is.\n"+
		"Restore it from a backup, or move it aside and ballast will start a new one from the transcripts that still exist.\n"+
		"Until then, name transcripts as PATH to do without it.", e.Path, e.Err)
}

// Open opens the ledger at path, making or upgrading it as needed. When the disk
// allows neither, the result is an empty ledger with NotSaved set.
func Open(ctx context.Context, path string) (*Ledger, error) { return open(ctx, path, migrations()) }

func open(ctx context.Context, path string, steps []string) (*Ledger, error) {
	l := &Ledger{path: path}
	err := l.connect(ctx, steps)
	if err == nil {
		return l, nil
	}
	_ = l.Close() // the first error is the one that matters
	if err = l.explain(err); IsRefusal(err) {
		return nil, err
	}
	return &Ledger{path: path, hasher: source.NewHasher(source.NewKey()), NotSaved: err}, nil
}

func (l *Ledger) connect(ctx context.Context, steps []string) error {
	if _, err := os.Stat(l.path); err != nil {
		if err := createPrivate(l.path); err != nil {
			return err
		}
	}
	// The rollback journal, unlike a write-ahead log, lets a read-only folder be read,
	// and leaves a ledger that is only looked at byte for byte as it was.
	dsn := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(l.path), "/"), RawQuery: url.Values{
		"_txlock": {"immediate"},
		"_pragma": {"busy_timeout(20000)", "page_size(16384)"},
	}.Encode()}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return err
	}
	l.db = db
	db.SetMaxOpenConns(1)
	if err := l.migrate(ctx, steps); err != nil {
		return err
	}
	var key []byte
	if err := db.QueryRowContext(ctx, `SELECT hash_key FROM ledger`).Scan(&key); err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	if len(key) != len(source.Key{}) {
		return &DamagedError{l.path, errors.New("its key is missing")}
	}
	l.hasher = source.NewHasher(source.Key(key))
	return nil
}

// createPrivate makes the empty file, since SQLite would make it readable by all.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	return f.Close()
}

// Close closes the ledger.
func (l *Ledger) Close() error {
	if l.db == nil {
		return nil
	}
	return l.db.Close()
}

// Hasher returns the hasher that the ledger's hashes were made with.
func (l *Ledger) Hasher() *source.Hasher { return l.hasher }

// explain tells damage from the troubles of the disk, and says where either is.
func (l *Ledger) explain(err error) error {
	if err == nil || IsRefusal(err) {
		return err
	}
	damaged := errors.Is(err, errBlob)
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		// Our statements are fixed, so a plain error means a missing table or column.
		code := failure.Code() & 0xff
		damaged = code == sqlite3.SQLITE_CORRUPT || code == sqlite3.SQLITE_NOTADB || code == sqlite3.SQLITE_ERROR
	}
	if damaged {
		return &DamagedError{l.path, err}
	}
	return fmt.Errorf("cannot use the ledger %s: %w", l.path, err)
}

// IsRefusal reports whether err is a [NewerError] or a [DamagedError].
func IsRefusal(err error) bool {
	return errors.As(err, new(*NewerError)) || errors.As(err, new(*DamagedError))
}

// inTransaction runs fn holding the write lock, and commits if it succeeds.
func (l *Ledger) inTransaction(ctx context.Context, fn func(*sql.Tx) error) error {
	if l.db == nil {
		return l.NotSaved
	}
	tx, err := l.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		_ = tx.Rollback() // SQLite has often done so already
		return err
	}
	return tx.Commit()
}

package ledger

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/ballast/ballast/internal/source"
)

// applicationID marks the file as ours: "blst".
const applicationID = 0x626c7374

// migrations returns the steps from an empty file to the present format; a ledger's
// user_version is how many it has had. A released step is never changed. A new one
// comes with a sample of its format in testdata, as does a new blob format.
func migrations() []string {
	return []string{`
CREATE TABLE ledger (
	hash_key   BLOB NOT NULL,   -- keys every hash of a path, a command or an output
	generation INTEGER NOT NULL -- goes up whenever something is forgotten
) STRICT;

CREATE TABLE files (
	id          INTEGER PRIMARY KEY, -- keyed hash of the path, so a forgotten file leaves no name
	revision    INTEGER NOT NULL,    -- goes up with every write
	agent       TEXT NOT NULL,       -- empty if it is no transcript
	version     INTEGER NOT NULL,    -- of the importer that read it
	size        INTEGER NOT NULL,
	stamp       INTEGER NOT NULL,    -- digest of its times, and those of its companions
	inode       INTEGER NOT NULL,
	cursor      INTEGER NOT NULL,    -- bytes read; 0 if reading cannot be resumed
	line        INTEGER NOT NULL,
	fingerprint INTEGER NOT NULL,    -- digest of the first and last bytes before the cursor
	skipped     TEXT NOT NULL,
	notes       TEXT NOT NULL        -- JSON, or empty
) STRICT;

CREATE TABLE logs (
	file  INTEGER NOT NULL,
	key   TEXT NOT NULL,
	facts BLOB NOT NULL, -- see encode.go
	UNIQUE (file, key)
) STRICT;

CREATE TABLE forgotten (
	kind   TEXT NOT NULL,    -- session, project, call or time
	id     INTEGER NOT NULL, -- a hash; 0 for time
	before INTEGER NOT NULL, -- Unix milliseconds, for project and time
	PRIMARY KEY (kind, id)
) STRICT, WITHOUT ROWID;
`}
}

type rowQuerier interface {
	QueryRowContext(ctx context.Context, query string, args ...any) *sql.Row
}

// version returns the ledger's format, which must be at most newest.
func (l *Ledger) version(ctx context.Context, q rowQuerier, newest int) (int, error) {
	var id, version, tables int
	err := q.QueryRowContext(ctx, `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &tables)
	switch {
	case err != nil:
		return 0, err
	case version > newest:
		return 0, &NewerError{l.path, version}
	case version < 0, tables > 0 && (id != applicationID || version == 0):
		return 0, &DamagedError{l.path, errors.New("it is some other database")}
	}
	return version, nil
}

// migrate takes all the missing steps or none.
func (l *Ledger) migrate(ctx context.Context, steps []string) error {
	if version, err := l.version(ctx, l.db, len(steps)); err != nil || version == len(steps) {
		return err
	}
	return l.inTransaction(ctx, func(tx *sql.Tx) error {
		version, err := l.version(ctx, tx, len(steps)) // another process may have been first
		if err != nil {
			return err
		}
		for _, step := range steps[version:] {
			if _, err := tx.ExecContext(ctx, step); err != nil {
				return err
			}
		}
		if version == 0 {
			key := source.NewKey()
			if _, err := tx.ExecContext(ctx, `INSERT INTO ledger (hash_key, generation) VALUES (?, 0)`, key[:]); err != nil {
				return err
			}
		}
		_, err = tx.ExecContext(ctx, fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(steps)))
		return err
	})
}

package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

// maxLogBytes is the size at which the log of failures becomes the older of two.
const maxLogBytes = 64 << 10

// A Failure is something that went wrong where no error could be shown.
type Failure struct {
	Time  time.Time `json:"time"`
	Doing string    `json:"doing"`
	Error string    `json:"error"`
}

// FailureLog returns the path of the log, which is in JSON Lines.
func (s *Store) FailureLog() string { return s.path("failures") }

// Fail logs a failure, if it can.
func (s *Store) Fail(doing string, err error) {
	path := s.FailureLog()
	if path == "" {
		return
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxLogBytes {
		_ = os.Rename(path, path+".old") // another process may have been quicker
	}
	line, _ := json.Marshal(Failure{s.Now, doing, strings.ToValidUTF8(fmt.Sprintf("%.500s", err), "")})
	_, _ = appendTo(path, string(line)+"\n", 0) // there is nowhere left to report to
}

// Failures returns those logged since a time, oldest first.
func (s *Store) Failures(since time.Time) []Failure {
	var failures []Failure
	for _, path := range []string{s.FailureLog() + ".old", s.FailureLog()} {
		data, _ := readTail(path, 2*maxLogBytes) // no log, no failures
		for line := range bytes.Lines(data) {
			var f Failure
			if json.Unmarshal(line, &f) == nil && f.Time.After(since) {
				failures = append(failures, f)
			}
		}
	}
	return failures
}

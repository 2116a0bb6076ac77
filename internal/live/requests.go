package live

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
)

// RefreshCommand is the subcommand that is the detached run.
const RefreshCommand = "refresh"

// RefreshInterval is the least time between a session's routine requests.
const RefreshInterval = time.Minute

// RequestRefresh asks the detached run to catch up with the session, unless it was
// asked within the interval. It does not wait.
func (s *Session) RequestRefresh(interval time.Duration) {
	if s.Dir == "" || !s.Env.Switch("BALLAST_REFRESH", s.Config.Live.Refresh, true) || !s.due(s.sessionFile("requested"), interval) {
		return
	}
	name := strconv.FormatUint(xxh3.HashString(s.Agent+"/"+s.ID), 16)
	err := save(filepath.Join(s.path("requests"), name), s.Ref)
	if err == nil && s.Detach != nil {
		err = s.Detach()
	}
	if err != nil {
		s.Fail("start the detached run", err)
	}
}

// Due reports whether a chore was last due more than an interval ago.
func (s *Store) Due(chore string, interval time.Duration) bool {
	return s.due(s.path("last-"+chore), interval)
}

// LastDue returns when a chore was last due, or the zero time.
func (s *Store) LastDue(chore string) time.Time { return modified(s.path("last-" + chore)) }

// due keeps its time as that of an empty file. It is false when it cannot, or a
// read-only disk would make every event start a process.
func (s *Store) due(stamp string, interval time.Duration) bool {
	if s.Now.Sub(modified(stamp)).Abs() < interval {
		return false
	}
	_, err := appendTo(stamp, "", 0)
	return err == nil && os.Chtimes(stamp, s.Now, s.Now) == nil
}

func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// RunLock returns the file that the detached run holds a lock on.
func (s *Store) RunLock() string { return s.path("lock") }

func (s *Store) requests() []string {
	entries, _ := os.ReadDir(s.path("requests")) // no folder, no requests
	var paths []string
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") { // still being written
			paths = append(paths, filepath.Join(s.path("requests"), e.Name()))
		}
	}
	return paths
}

// HasRequests reports whether any session is waiting for the detached run.
func (s *Store) HasRequests() bool { return len(s.requests()) > 0 }

// TakeRequests returns the sessions that are waiting, which then no longer are.
func (s *Store) TakeRequests() []Ref {
	var refs []Ref
	for _, path := range s.requests() {
		if ref := load[Ref](s, path); ref != nil {
			refs = append(refs, *ref)
		}
		_ = os.Remove(path) // one that stays is served again
	}
	return refs
}

// Detach starts this program's detached run. It shares no stream with its parent,
// as an agent waits until a hook's output is closed.
func Detach() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(self, RefreshCommand, "--requested")
	if err := startDetached(cmd); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // a long-lived parent must reap it; it logs its own failures
	return nil
}

// Expire removes the live state of sessions that have not been used for some time.
func (s *Store) Expire(age time.Duration) {
	agents, _ := os.ReadDir(s.Dirs.Sessions()) // here and below, what fails is tried again next time
	for _, agent := range agents {
		sessions, _ := os.ReadDir(filepath.Join(s.Dirs.Sessions(), agent.Name()))
		for _, id := range sessions {
			dir := filepath.Join(s.Dirs.Sessions(), agent.Name(), id.Name(), "live")
			files, _ := os.ReadDir(dir)
			for _, f := range files {
				if path := filepath.Join(dir, f.Name()); s.Now.Sub(modified(path)) > age {
					_ = os.RemoveAll(path)
				}
			}
			if len(files) > 0 && os.Remove(dir) == nil {
				_ = os.Remove(filepath.Dir(dir))
			}
		}
	}
}

package source

import (
	"bufio"
	"errors"
	"io"

	"github.com/ballast/ballast/internal/session"
)

// ReadTail reads a session's transcript from an offset, knowing of what came before
// only the State, if any, of an earlier log. The result is no count of anything, but
// says how the session stands now. When the offset is not known to lie between
// records, reading starts at the next line.
func (r *Reader) ReadTail(origin session.Origin, state []byte, offset int64, aligned bool) *File {
	imp := r.Importer(origin.Agent)
	if imp == nil || offset > 0 && !imp.Resumable {
		return failed(origin.Path, origin.Agent, errors.New("the file can only be read whole"))
	}
	in := &Input{Path: origin.Path}
	if offset > 0 && !aligned {
		var err error
		if offset, err = nextLine(origin.Path, offset); err != nil {
			return failed(origin.Path, origin.Agent, err)
		}
	}
	if offset > 0 {
		in.Prior, in.cursor.Offset = &session.Log{Origin: origin, State: state}, offset
	}
	file := r.run(imp, in)
	if imp.Resumable {
		file.Cursor = in.cursor // no log is kept, so there is none that cannot be resumed
	}
	return file
}

// nextLine returns the start of the first line at or after a positive offset.
func nextLine(path string, offset int64) (int64, error) {
	f, err := Open(path)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	offset--
	lines := bufio.NewReader(io.NewSectionReader(f, offset, MaxDocument))
	for {
		part, err := lines.ReadSlice('\n')
		offset += int64(len(part))
		if err == nil || errors.Is(err, io.EOF) {
			return offset, nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return 0, err
		}
	}
}

// ReadHead reads enough of a file to say whose it is. One that can only be read whole
// is read if it is no larger than limit; otherwise the result has just the agent.
func (r *Reader) ReadHead(c Candidate, limit int64) *File {
	const headBytes = 128 << 10
	imp, file := r.recognize(c.Path)
	switch {
	case imp == nil:
		return file
	case imp.Resumable:
		return r.run(imp, &Input{Path: c.Path, limit: headBytes})
	case c.Size > limit:
		return &File{Path: c.Path, Agent: imp.Agent, Skipped: "too large"}
	}
	return r.run(imp, &Input{Path: c.Path})
}

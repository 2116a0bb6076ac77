package jsonl

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"
)

// MaxLine is the longest line that is read, in bytes.
const MaxLine = 256 << 20

// ErrTooLong is [Line.Err] for a line longer than [MaxLine].
var ErrTooLong = errors.New("longer than 256 MiB")

const (
	bom        = "\xef\xbb\xbf"
	bufferSize = 256 << 10 // stays in the processor's cache between read and scan
)

var buffers sync.Pool // of *[]byte

// A Line is one line of input.
type Line struct {
	Text       []byte // trimmed, and valid only until the next line
	Size       int64  // bytes of input, with the line end
	Terminated bool   // false for a last line with no line end
	Err        error  // why there is no Text
}

// Lines calls fn for each line of r, blank ones included, and returns any read error.
func Lines(r io.Reader, fn func(Line)) error { return lines(r, MaxLine, fn) }

func lines(r io.Reader, limit int, fn func(Line)) error {
	pooled, _ := buffers.Get().(*[]byte)
	if pooled == nil {
		pooled = new(make([]byte, 0, bufferSize))
	}
	defer buffers.Put(pooled)

	buf := (*pooled)[:0]
	var dropped int64 // of the current line, once it has passed the limit
	emit := func(text []byte, terminated bool) {
		line := Line{Size: dropped + int64(len(text)), Terminated: terminated}
		if line.Size > int64(limit)+int64(len("\r\n")) {
			line.Err = ErrTooLong
		} else {
			line.Text = Trim(text)
		}
		dropped = 0
		fn(line)
	}
	for {
		if len(buf) > limit+len("\r\n") {
			dropped, buf = dropped+int64(len(buf)), buf[:0]
		} else if len(buf) == cap(buf) {
			buf = slices.Grow(buf, min(3*len(buf), limit+bufferSize-len(buf)))
			if cap(buf) <= 32*bufferSize {
				*pooled = buf
			}
		}
		from := len(buf)
		n, err := r.Read(buf[from:min(cap(buf), from+bufferSize)])
		buf = buf[:from+n]

		start := 0
		for {
			i := bytes.IndexByte(buf[from:], '\n')
			if i < 0 {
				break
			}
			from += i + 1
			emit(buf[start:from], true)
			start = from
		}
		if start > 0 {
			buf = buf[:copy(buf, buf[start:])]
		}
		if errors.Is(err, io.EOF) {
			if len(buf) > 0 || dropped > 0 {
				emit(buf, false)
			}
			return nil
		} else if err != nil {
			return err
		}
	}
}

// Trim removes what editors and crashes leave around a record: a byte order mark,
// white space and NUL padding.
func Trim(line []byte) []byte {
	line = bytes.TrimPrefix(line, []byte(bom))
	for len(line) > 0 && line[0] <= ' ' {
		line = line[1:]
	}
	for len(line) > 0 && line[len(line)-1] <= ' ' {
		line = line[:len(line)-1]
	}
	return line
}

// Salvage returns the whole objects that end a broken line, in order. A writer that
// died mid-record leaves such a line when the next writer appends to it. They may
// also be mere parts of the torn record, which only the caller can tell.
func Salvage(line []byte) []Value {
	var found []Value
	for {
		start := objectStart(line)
		if start < 0 {
			break
		}
		v, err := Parse(line[start:])
		if err != nil {
			break
		}
		found, line = append(found, v), Trim(line[:start])
	}
	slices.Reverse(found)
	return found
}

// objectStart scans back from a closing brace to its partner; -1 if there is none.
func objectStart(line []byte) int {
	if !bytes.HasSuffix(line, []byte("}")) {
		return -1
	}
	depth, inString := 0, false
	for i, c := range slices.Backward(line) {
		switch {
		case c == '"':
			// An opening quote follows punctuation, so a backslash means an escape.
			inString = inString != !escapedAt(line, i)
		case inString:
		case c == '}':
			depth++
		case c == '{':
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return -1
}

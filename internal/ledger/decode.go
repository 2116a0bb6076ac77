package ledger

import (
	"encoding/binary"
	"errors"

	"github.com/zeebo/xxh3"

	"github.com/ballast/ballast/internal/price"
	"github.com/ballast/ballast/internal/session"
)

var errBlob = errors.New("a stored log fails its checksum or is malformed")

// A decoder reads zeros once it has failed, so that only the end needs a check.
type decoder struct {
	data    []byte
	pos     int
	strings []string
	failed  bool
}

// decode returns a log that shares no memory with blob.
func decode(blob []byte) (*session.Log, error) {
	if len(blob) < blobHeader || blob[0] != blobFormat || binary.LittleEndian.Uint64(blob[1:]) != xxh3.Hash(blob[blobHeader:]) {
		return nil, errBlob
	}
	d := &decoder{data: blob, pos: blobHeader}
	d.table()
	l := d.log()
	if d.failed || d.pos != len(blob) || l.Validate() != nil {
		return nil, errBlob
	}
	return l, nil
}

func (d *decoder) fail() uint64 {
	d.failed, d.pos = true, len(d.data)
	return 0
}

func (d *decoder) uint() uint64 {
	var v uint64
	for shift := 0; d.pos < len(d.data); shift += 7 {
		b := d.data[d.pos]
		d.pos++
		if v |= uint64(b&0x7f) << (shift & 63); b < 0x80 {
			return v
		}
	}
	d.failed = true
	return 0
}

func (d *decoder) int32() int32           { return int32(d.uint()) }
func (d *decoder) tokens() session.Tokens { return session.Tokens(d.uint()) }

// count reads a length, which cannot exceed the bytes that are left.
func (d *decoder) count() int {
	n := d.uint()
	if n > uint64(len(d.data)-d.pos) {
		n = d.fail()
	}
	return int(n)
}

func list[T any](d *decoder) []T {
	if n := d.count(); n > 0 {
		return make([]T, n)
	}
	return nil
}

func (d *decoder) hash() session.Hash {
	if len(d.data)-d.pos < 8 {
		return session.Hash(d.fail())
	}
	d.pos += 8
	return session.Hash(binary.LittleEndian.Uint64(d.data[d.pos-8:]))
}

func (d *decoder) text() string {
	if i := d.uint(); i < uint64(len(d.strings)) {
		return d.strings[i]
	}
	d.failed = true
	return ""
}

// table reads the strings as slices of one allocation.
func (d *decoder) table() {
	d.strings = list[string](d)
	lengths, total := *d, 0
	for range d.strings {
		total += d.count()
	}
	if d.failed || total > len(d.data)-d.pos {
		d.fail()
		return
	}
	all := string(d.data[d.pos : d.pos+total])
	d.pos += total
	for i := range d.strings {
		n := lengths.uint()
		d.strings[i], all = all[:n], all[n:]
	}
}

func (d *decoder) log() *session.Log {
	l := &session.Log{}
	for _, s := range [...]*string{&l.Agent, &l.ID, &l.Project, &l.Path, &l.Version, &l.Person, &l.Machine, &l.Key, &l.Parent} {
		*s = d.text()
	}
	if state := d.text(); state != "" {
		l.State = []byte(state)
	}
	l.Estimated, l.ParentRecord, l.Records = d.uint()&1 != 0, d.hash(), list[session.Hash](d)
	for i := range l.Records {
		l.Records[i] = d.hash()
	}
	l.Threads = list[*session.Thread](d)
	for i := range l.Threads {
		t := &session.Thread{ID: d.text(), Label: d.text(), Role: session.Role(d.uint()), Partial: d.uint()&1 != 0}
		t.Calls, t.Tools, t.Items, t.Compactions = d.calls(), d.tools(), d.items(), list[session.Compaction](d)
		for j := range t.Compactions {
			t.Compactions[j] = session.Compaction{
				At: d.int32(), Item: d.int32(), Time: session.Millis(d.uint()), Before: d.tokens(), After: d.tokens(), Auto: d.uint()&1 != 0,
			}
		}
		l.Threads[i] = t
	}
	return l
}

func (d *decoder) calls() []session.Call {
	calls := list[session.Call](d)
	var last session.Millis
	for i := range calls {
		c := &calls[i]
		c.ID = d.hash()
		last += session.Millis(d.uint())
		c.Time, c.Model, c.Branch = last, d.text(), d.text()
		c.Input, c.CacheRead, c.CacheWrite, c.CacheWrite1h = d.tokens(), d.tokens(), d.tokens(), d.tokens()
		c.Output, c.Reasoning = d.tokens(), d.tokens()
		c.Context, c.Window = c.Prompt()-d.tokens(), d.tokens()
		c.Requests, c.WebSearches, c.OutputChars, c.Mode = d.int32(), d.int32(), d.int32(), price.Mode(d.uint())
		flags := d.uint()
		c.SelfCorrection, c.Inherited = flags&1 != 0, flags&2 != 0
	}
	return calls
}

func (d *decoder) tools() []session.Tool {
	tools := list[session.Tool](d)
	var last int32
	for i := range tools {
		t := &tools[i]
		t.ID, t.Name, t.Label, t.Command = d.text(), d.text(), d.text(), d.text()
		t.Target, t.Result = d.hash(), d.hash()
		last += d.int32()
		t.Call, t.Lines.From, t.Lines.To, t.ResultLines = last, d.int32(), d.int32(), d.int32()
		t.Kind, t.Outcome = session.ToolKind(d.uint()), session.Outcome(d.uint())
		flags := d.uint()
		t.Persisted, t.Greps = flags&1 != 0, flags&2 != 0
	}
	return tools
}

func (d *decoder) items() []session.Item {
	items := list[session.Item](d)
	var last int32
	for i := range items {
		it := &items[i]
		it.Label = d.text()
		last += d.int32()
		it.At, it.Tool, it.Chars = last, d.int32()-1, d.int32()
		it.Images, it.Kind = uint16(d.uint()), session.ItemKind(d.uint())
	}
	return items
}

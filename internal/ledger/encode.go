package ledger

import (
	"encoding/binary"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/ballast/ballast/internal/session"
)

// A log is stored as one blob, because a row per call would make SQLite the slowest
// part of every run (BenchmarkDecode). Format 1 is:
//
//	format   byte
//	checksum XXH3-64 of all that follows, little-endian
//	strings  count, the length of each, then their bytes
//	body     the fields, in the order of the functions below
//
// Numbers are unsigned varints, hashes 8 bytes little-endian, a string is its index
// in the table, and a list is its length and then its elements. A call's time and the
// indexes that only grow are differences from the one before.
const (
	blobFormat = 1
	blobHeader = 1 + 8
)

type encoder struct {
	body    []byte
	strings []string
	index   map[string]uint64
}

var encoders = sync.Pool{New: func() any { return &encoder{index: map[string]uint64{}} }}

func encode(l *session.Log) []byte {
	e := encoders.Get().(*encoder)
	defer encoders.Put(e)
	e.body, e.strings = e.body[:0], append(e.strings[:0], "")
	clear(e.index)
	e.log(l)

	size := blobHeader + binary.MaxVarintLen64 + len(e.body)
	for _, s := range e.strings {
		size += 2 + len(s)
	}
	blob := binary.AppendUvarint(append(make([]byte, 0, size), make([]byte, blobHeader)...), uint64(len(e.strings)))
	for _, s := range e.strings {
		blob = binary.AppendUvarint(blob, uint64(len(s)))
	}
	for _, s := range e.strings {
		blob = append(blob, s...)
	}
	blob = append(blob, e.body...)
	blob[0] = blobFormat
	binary.LittleEndian.PutUint64(blob[1:], xxh3.Hash(blob[blobHeader:]))
	return blob
}

type integer interface {
	~int | ~int32 | ~int64 | ~uint8 | ~uint16 | ~uint64
}

func put[T integer](e *encoder, values ...T) {
	for _, v := range values {
		e.body = binary.AppendUvarint(e.body, uint64(v))
	}
}

func (e *encoder) hash(h session.Hash) { e.body = binary.LittleEndian.AppendUint64(e.body, uint64(h)) }

func (e *encoder) text(values ...string) {
	for _, s := range values {
		var i uint64
		if s != "" {
			if i = e.index[s]; i == 0 {
				i = uint64(len(e.strings))
				e.index[s], e.strings = i, append(e.strings, s)
			}
		}
		put(e, i)
	}
}

func (e *encoder) flags(values ...bool) {
	var bits uint64
	for i, v := range values {
		if v {
			bits |= 1 << i
		}
	}
	put(e, bits)
}

func (e *encoder) log(l *session.Log) {
	e.text(l.Agent, l.ID, l.Project, l.Path, l.Version, l.Person, l.Machine, l.Key, l.Parent, string(l.State))
	e.flags(l.Estimated)
	e.hash(l.ParentRecord)
	put(e, len(l.Records))
	for _, r := range l.Records {
		e.hash(r)
	}
	put(e, len(l.Threads))
	for _, t := range l.Threads {
		e.text(t.ID, t.Label)
		put(e, t.Role)
		e.flags(t.Partial)
		e.calls(t.Calls)
		e.tools(t.Tools)
		e.items(t.Items)
		put(e, len(t.Compactions))
		for _, c := range t.Compactions {
			put(e, c.At, c.Item)
			put(e, c.Time)
			put(e, c.Before, c.After)
			e.flags(c.Auto)
		}
	}
}

func (e *encoder) calls(calls []session.Call) {
	put(e, len(calls))
	var last session.Millis
	for i := range calls {
		c := &calls[i]
		e.hash(c.ID)
		put(e, c.Time-last)
		last = c.Time
		e.text(c.Model, c.Branch)
		put(e, c.Input, c.CacheRead, c.CacheWrite, c.CacheWrite1h, c.Output, c.Reasoning, c.Prompt()-c.Context, c.Window)
		put(e, c.Requests, c.WebSearches, c.OutputChars)
		put(e, c.Mode)
		e.flags(c.SelfCorrection, c.Inherited)
	}
}

func (e *encoder) tools(tools []session.Tool) {
	put(e, len(tools))
	var last int32
	for i := range tools {
		t := &tools[i]
		e.text(t.ID, t.Name, t.Label, t.Command)
		e.hash(t.Target)
		e.hash(t.Result)
		put(e, t.Call-last, t.Lines.From, t.Lines.To, t.ResultLines)
		last = t.Call
		put(e, uint8(t.Kind), uint8(t.Outcome))
		e.flags(t.Persisted, t.Greps)
	}
}

func (e *encoder) items(items []session.Item) {
	put(e, len(items))
	var last int32
	for i := range items {
		it := &items[i]
		e.text(it.Label)
		put(e, it.At-last, it.Tool+1, it.Chars, int32(it.Images), int32(it.Kind))
		last = it.At
	}
}

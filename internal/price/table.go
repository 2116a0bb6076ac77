package price

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Date is when the embedded prices were collected.
const Date = "2026-12-25"

// The lists are tab-separated, a model to a line: id, windows, rates, then any
// number of fast=RATES and above:TOKENS=RATES. RATES is input, output, 5-minute
// write, 1-hour write and cache read, in dollars per million tokens. A lookup
// parses only its own line, so a hook pays nothing for the size of the lists.
var (
	//go:embed anthropic.tsv
	anthropicList string
	//go:embed others.tsv
	othersList string // written by tools/prices
)

func lists() []string { return []string{anthropicList, othersList} }

// An Override changes or adds one model's prices, in dollars per million tokens.
// What it leaves out stays as listed. For a model that is not listed, cache writes
// and reads that it leaves out cost the same as input.
type Override struct {
	As           string   `toml:"as"` // start from this listed model
	Input        *float64 `toml:"input"`
	Output       *float64 `toml:"output"`
	CacheWrite   *float64 `toml:"cache_write"`
	CacheWrite1h *float64 `toml:"cache_write_1h"`
	CacheRead    *float64 `toml:"cache_read"`
	Window       int64    `toml:"window"`
	Discount     *float64 `toml:"discount"` // replaces the table's own
}

// A Table finds models by any spelling of their id. It is safe for concurrent use.
type Table struct {
	overrides map[string]Override
	discount  float64

	mu     sync.Mutex
	models map[string]*Model // by spelling and by canonical id; nil for unpriced
}

// List returns the table of list prices.
func List() *Table { return &Table{models: map[string]*Model{}} }

// New returns the list prices with the user's overrides, less a discount from 0 to 1.
func New(overrides map[string]Override, discount float64) (*Table, error) {
	if !(discount >= 0 && discount <= 1) {
		return nil, fmt.Errorf("discount %v is not between 0 and 1 (write 0.15 for 15%%)", discount)
	}
	t := List()
	t.discount, t.overrides = discount, make(map[string]Override, len(overrides))
	for id, o := range overrides {
		if err := o.check(id); err != nil {
			return nil, fmt.Errorf("price of %q: %w", id, err)
		}
		t.overrides[Canonical(id)] = o
	}
	return t, nil
}

func (o Override) check(id string) error {
	for _, p := range []*float64{o.Input, o.Output, o.CacheWrite, o.CacheWrite1h, o.CacheRead} {
		if p != nil && !(*p >= 0 && *p <= 1e6) {
			return fmt.Errorf("%v is not a price in dollars per million tokens", *p)
		}
	}
	if d := o.Discount; d != nil && !(*d >= 0 && *d <= 1) {
		return fmt.Errorf("discount %v is not between 0 and 1", *d)
	}
	if o.Window < 0 {
		return fmt.Errorf("window %d is negative", o.Window)
	}
	_, found := listed(Canonical(cmp.Or(o.As, id)))
	switch {
	case !found && o.As != "":
		return fmt.Errorf("%q is not a listed model", o.As)
	case !found && (o.Input == nil || o.Output == nil):
		return fmt.Errorf("the model is not listed, so it needs input and output, or as = %q", "a listed model")
	}
	return nil
}

// Lookup returns the model with the given id, or nil when it has no price. All
// spellings of one model give the same pointer.
func (t *Table) Lookup(id string) *Model {
	t.mu.Lock()
	defer t.mu.Unlock()
	m, seen := t.models[id]
	if !seen {
		canonical := Canonical(id)
		if m, seen = t.models[canonical]; !seen {
			m = t.build(canonical)
			t.models[canonical] = m
		}
		t.models[id] = m
	}
	return m
}

func (t *Table) build(id string) *Model {
	o, overridden := t.overrides[id]
	l, found := listed(Canonical(cmp.Or(o.As, id)))
	switch {
	case !found && !overridden:
		return nil
	case !found:
		in := *o.Input
		l.Tiers = []Tier{{Rate: Rate{CacheWrite: in, CacheWrite1h: *cmp.Or(o.CacheWrite, &in), CacheRead: in}}}
	}
	l.ID = id
	for i := range l.Tiers {
		r := &l.Tiers[i].Rate
		r.Input = *cmp.Or(o.Input, &r.Input)
		r.Output = *cmp.Or(o.Output, &r.Output)
		r.CacheWrite = *cmp.Or(o.CacheWrite, &r.CacheWrite)
		r.CacheWrite1h = *cmp.Or(o.CacheWrite1h, &r.CacheWrite1h)
		r.CacheRead = *cmp.Or(o.CacheRead, &r.CacheRead)
	}
	if o.Window > 0 {
		l.Windows = []int64{o.Window}
	}
	return newModel(l, *cmp.Or(o.Discount, &t.discount))
}

// Models returns every model that has a price, by id.
func (t *Table) Models() []*Model {
	ids := slices.Collect(maps.Keys(t.overrides))
	for _, list := range lists() {
		for line := range strings.Lines(list) {
			id, _, _ := strings.Cut(line, "\t")
			ids = append(ids, id)
		}
	}
	var models []*Model
	for _, id := range ids {
		if m := t.Lookup(id); m != nil {
			models = append(models, m)
		}
	}
	slices.SortFunc(models, func(a, b *Model) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Compact(models)
}

// IsListed reports whether a model is in the public price lists, so that its name
// is nobody's secret.
func IsListed(id string) bool {
	_, found := listed(Canonical(id))
	return found
}

func listed(id string) (Listing, bool) {
	if strings.ContainsAny(id, "\t\n#") {
		return Listing{}, false
	}
	for _, list := range lists() {
		if i := strings.Index(list, "\n"+id+"\t"); i >= 0 {
			line, _, _ := strings.Cut(list[i+1:], "\n")
			l, err := parseListing(line)
			return l, err == nil
		}
	}
	return Listing{}, false
}

func parseListing(line string) (Listing, error) {
	fields := strings.Split(strings.TrimSpace(line), "\t")
	if len(fields) < 3 {
		return Listing{}, fmt.Errorf("listing %q has too few fields", line)
	}
	l := Listing{ID: fields[0]}
	for w := range strings.FieldsSeq(fields[1]) {
		n, err := strconv.ParseInt(w, 10, 64)
		if err != nil {
			return Listing{}, fmt.Errorf("window of %s: %w", l.ID, err)
		}
		l.Windows = append(l.Windows, n)
	}
	fields[2] = "above:0=" + fields[2]
	for _, field := range fields[2:] {
		name, rates, _ := strings.Cut(field, "=")
		var r Rate
		if _, err := fmt.Sscan(rates, &r.Input, &r.Output, &r.CacheWrite, &r.CacheWrite1h, &r.CacheRead); err != nil {
			return Listing{}, fmt.Errorf("rates of %s: %w", l.ID, err)
		}
		if name == "fast" {
			l.Fast = &r
			continue
		}
		above, err := strconv.ParseInt(strings.TrimPrefix(name, "above:"), 10, 64)
		if err != nil {
			return Listing{}, fmt.Errorf("tier of %s: %w", l.ID, err)
		}
		l.Tiers = append(l.Tiers, Tier{above, r})
	}
	return l, nil
}

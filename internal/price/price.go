// Package price holds list prices and context windows by model.
//
// A model is matched by its whole id, after the spellings of gateways and clouds
// are removed; never by family or prefix, because versions differ in price. A model
// that is not listed has no price, which is not the same as a price of zero.
package price

// Mode is a set of request options that change the price.
type Mode uint8

// The options of a request. The values are stored.
const (
	Fast  Mode = 1 << iota // fast mode
	US                     // inference pinned to the United States
	Batch                  // the batch API
	modes = 1 << iota
)

const (
	usFactor    = 1.1
	batchFactor = 0.5
	webSearch   = 0.01
	perMillion  = 1e-6
)

// A Rate is dollars per token, and per web search.
type Rate struct {
	Input, Output, CacheWrite, CacheWrite1h, CacheRead float64
	WebSearch                                          float64
}

func (r Rate) scaleTokens(f float64) Rate {
	return Rate{r.Input * f, r.Output * f, r.CacheWrite * f, r.CacheWrite1h * f, r.CacheRead * f, r.WebSearch}
}

// A Listing is one model as a price list gives it.
type Listing struct {
	ID      string
	Windows []int64 // ascending; the first is the default
	Tiers   []Tier  // ascending; the first is for any prompt
	Fast    *Rate   // dollars per million tokens; nil when not offered
}

// A Tier prices the whole of a request whose prompt is above a size.
type Tier struct {
	Above int64
	Rate  // dollars per million tokens
}

// A Model is a listing made ready for pricing calls.
type Model struct {
	Listing
	rates [][modes]Rate // by tier
}

func newModel(l Listing, discount float64) *Model {
	m := &Model{Listing: l, rates: make([][modes]Rate, len(l.Tiers))}
	for i, tier := range l.Tiers {
		for mode := range Mode(modes) {
			r, factor := tier.Rate, perMillion*(1-discount)
			if mode&Fast != 0 && l.Fast != nil {
				r = *l.Fast
			}
			if mode&US != 0 {
				factor *= usFactor
			}
			if mode&Batch != 0 {
				factor *= batchFactor
			}
			r.WebSearch = webSearch * (1 - discount)
			m.rates[i][mode] = r.scaleTokens(factor)
		}
	}
	return m
}

// Rate returns the prices for a request with a prompt of the given size. The
// result is shared and must not be changed.
func (m *Model) Rate(prompt int64, mode Mode) *Rate {
	i := len(m.Tiers) - 1
	for i > 0 && prompt <= m.Tiers[i].Above {
		i--
	}
	return &m.rates[i][mode%modes]
}

// Window returns the smallest window offered that holds a context, and whether
// that had to be inferred because it is not the default. It is zero when the model
// has no listed window that large.
func (m *Model) Window(context int64) (window int64, inferred bool) {
	for i, w := range m.Windows {
		if context <= w {
			return w, i > 0
		}
	}
	return 0, false
}

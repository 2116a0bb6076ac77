package live

import (
	"cmp"
	"slices"
	"time"

	"github.com/ballast/ballast/internal/price"
	"github.com/ballast/ballast/internal/session"
)

// A Summary is what only the whole history can say about a session.
type Summary struct {
	Position Position `json:"position"` // of the main thread; its Time is how far this goes

	SpentUSD float64 `json:"spent_usd"` // its own calls, with its subagents'
	ChainUSD float64 `json:"chain_usd"` // the other sessions of its chain
	Unpriced bool    `json:"unpriced"`  // some of its calls are not in SpentUSD
}

// Summarize sums up a session of a priced history.
func Summarize(s *session.Session, prices *price.Table) *Summary {
	own := s.Totals()
	summary := &Summary{SpentUSD: own.Cost.Total(), Unpriced: own.UnpricedCalls > 0}
	if len(s.Chain.Sessions) > 1 {
		summary.ChainUSD = s.Chain.Totals().Cost.Total() - summary.SpentUSD
	}
	summary.Position.Follow(s.Main, prices)
	summary.Position.Recent = nil
	return summary
}

func (s *Session) loadSummary() *Summary { return load[Summary](s.Store, s.sessionFile("summary")) }

// SaveSummary replaces the session's summary.
func (s *Session) SaveSummary(summary *Summary) error { return save(s.sessionFile("summary"), summary) }

// A Profile is what the whole history says about the user.
type Profile struct {
	Habits map[string]Habits `json:"habits"` // by agent

	// DayUSD is what was spent on Day, in local time, by every agent, up to Through.
	Day     string         `json:"day"`
	DayUSD  float64        `json:"day_usd"`
	Through session.Millis `json:"through"`

	// SavedUSD is the net saving of the hooks, over all time; negative for a loss.
	SavedUSD float64 `json:"saved_usd"`

	// Latest is the last session of each transcript that was written to lately.
	Latest map[string]Ref `json:"latest"`
}

// Habits are medians over one agent's compactions. Zero is too little data.
type Habits struct {
	Kept    session.Tokens `json:"kept"`    // what a compaction leaves beside the prefix
	Summary session.Tokens `json:"summary"` // of that, what the model wrote
	// AutoShare is the share of the window at which the agent compacts by itself.
	AutoShare float64 `json:"auto_share"`
}

// charsPerToken sizes a compaction summary, whose tokens transcripts do not record.
const charsPerToken = 3

type samples struct {
	kept, summaries []session.Tokens
	shares          []float64
}

// Learn makes the profile of a priced history.
func Learn(h *session.History, now time.Time) *Profile {
	const lately = 60 * 24 * time.Hour
	p := &Profile{Habits: map[string]Habits{}, Latest: map[string]Ref{}, Day: now.Format(time.DateOnly)}
	byAgent, ends := map[string]*samples{}, map[string]session.Millis{}
	for _, s := range h.Sessions {
		if now.Sub(s.End.Time()) > lately {
			continue
		}
		byAgent[s.Agent] = cmp.Or(byAgent[s.Agent], &samples{})
		byAgent[s.Agent].add(s.Main)
		p.addDay(s, midnight(now))
		if now.Sub(s.End.Time()) < ActiveWithin && s.End > ends[s.Path] {
			p.Latest[s.Path], ends[s.Path] = RefOf(s.Origin), s.End
		}
	}
	for agent, s := range byAgent {
		p.Habits[agent] = Habits{Kept: median(s.kept), Summary: median(s.summaries), AutoShare: median(s.shares)}
	}
	return p
}

func midnight(t time.Time) session.Millis {
	year, month, day := t.Date()
	return session.MillisOf(time.Date(year, month, day, 0, 0, 0, 0, t.Location()))
}

func (p *Profile) addDay(s *session.Session, start session.Millis) {
	if s.End < start {
		return
	}
	for _, t := range s.Threads {
		for i := range t.Calls {
			if c := &t.Calls[i]; c.Counted() && c.Time >= start {
				p.DayUSD, p.Through = p.DayUSD+c.Cost().Total(), max(p.Through, c.Time)
			}
		}
	}
}

func (s *samples) add(t *session.Thread) {
	for _, c := range t.Compactions {
		if c.At == 0 || int(c.At) == len(t.Calls) || !t.Calls[c.At].Counted() {
			continue
		}
		if kept := t.Calls[c.At].Context - t.Calls[0].Context; kept > 0 {
			s.kept = append(s.kept, kept)
		}
		if before := &t.Calls[c.At-1]; c.Auto && before.Window > 0 {
			s.shares = append(s.shares, min(float64(cmp.Or(c.Before, before.Context))/float64(before.Window), 1))
		}
	}
	for i := range t.Items {
		if t.Items[i].Kind == session.Summary {
			s.summaries = append(s.summaries, session.Tokens(t.Items[i].Chars/charsPerToken))
		}
	}
}

// median sorts values and returns the middle one, or zero for fewer than two.
func median[T cmp.Ordered](values []T) (zero T) {
	if len(values) < 2 {
		return zero
	}
	slices.Sort(values)
	return values[len(values)/2]
}

func (s *Store) loadProfile() *Profile {
	return cmp.Or(load[Profile](s, s.path("profile")), &Profile{})
}

// SaveProfile replaces the profile.
func (s *Store) SaveProfile(p *Profile) error { return save(s.path("profile"), p) }

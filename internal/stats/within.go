package stats

import "math"

// Terms are one cluster's sums for a Mantel-Haenszel rate ratio, which compares exposed
// trials only with unexposed ones of the same stratum. With no effect, For and Against
// have the same expectation, however the strata differ.
type Terms struct {
	For      float64 `json:"for"`
	Against  float64 `json:"against"`
	Variance float64 `json:"variance"` // of their difference, were the trials independent
	Size     float64 `json:"size"`     // the trials' worth of comparison, whatever their outcomes
}

// AddStratum adds the events of one stratum. Share is the part of its events that
// would be exposed if exposure did nothing: as a rule, that part of its trials.
func (t *Terms) AddStratum(exposedEvents, otherEvents, trials int, share float64) {
	a, b := float64(exposedEvents), float64(otherEvents)
	t.For += a * (1 - share)
	t.Against += b * share
	t.Variance += (a + b) * share * (1 - share)
	t.Size += float64(trials) * share * (1 - share)
}

// Add adds u to t.
func (t *Terms) Add(u Terms) {
	t.For += u.For
	t.Against += u.Against
	t.Variance += u.Variance
	t.Size += u.Size
}

// halfWeight is the size of a cluster whose trials count half. Clusters differ, so one
// of a thousand trials says less than ten of a hundred.
const halfWeight = 100

// Within combines the terms of independent clusters. The zero value has none.
type Within struct {
	Clusters int     // that had both exposed and unexposed trials
	Size     float64 // weighted

	r, s, rr, rs, ss float64 // For and Against: their sums, and those of their products
	info, floor      float64 // Variance, weighted once and twice
}

// Add adds a cluster.
func (w *Within) Add(t Terms) {
	if t.Size <= 0 {
		return
	}
	weight := 1 / (1 + t.Size/halfWeight)
	r, s := weight*t.For, weight*t.Against
	w.Clusters++
	w.Size += weight * t.Size
	w.r, w.s = w.r+r, w.s+s
	w.rr, w.rs, w.ss = w.rr+r*r, w.rs+r*s, w.ss+s*s
	w.info += weight * t.Variance
	w.floor += weight * weight * t.Variance
}

// scatter is the sum of the clusters' squared scores at a ratio.
func (w *Within) scatter(ratio float64) float64 { return w.rr - 2*ratio*w.rs + ratio*ratio*w.ss }

// score is the cluster-robust score statistic for a ratio. The scatter is not centred,
// so that K clusters can never give more than √K, and it is never taken to be less
// than independent trials would give. Both keep the test's level with few clusters.
func (w *Within) score(ratio float64) float64 {
	return (w.r - ratio*w.s) / math.Sqrt(max(w.scatter(ratio), ratio*w.floor))
}

// Fit is the score statistic as if trials were independent. It tells which of several
// contrasts describes the data best, and is no evidence that any does.
func (w *Within) Fit() float64 {
	if w.floor == 0 {
		return 0
	}
	return (w.r - w.s) / math.Sqrt(w.floor)
}

// Effect returns the rate ratio, with the interval of ratios that the test accepts.
func (w *Within) Effect() Effect {
	if w.floor == 0 || w.r+w.s == 0 {
		return NoEvidence()
	}
	ratio := bounded(w.r / w.s)
	return Effect{Ratio: ratio, Low: w.limit(ratio, 1.0/MaxRatio), High: w.limit(ratio, MaxRatio), P: normalP(w.score(1))}
}

// limit bisects between an accepted ratio and an outer bound.
func (w *Within) limit(inside, outside float64) float64 {
	if math.Abs(w.score(outside)) < z95 {
		return outside
	}
	for range 24 {
		if mid := math.Sqrt(inside * outside); math.Abs(w.score(mid)) < z95 {
			inside = mid
		} else {
			outside = mid
		}
	}
	return outside
}

// StdErr returns the standard error of the ratio's logarithm, or +Inf with no events.
func (w *Within) StdErr() float64 {
	if w.info == 0 || w.r+w.s == 0 {
		return math.Inf(1)
	}
	ratio := bounded(w.r / w.s)
	return math.Sqrt(max(w.scatter(ratio)/ratio, w.floor)) / w.info
}

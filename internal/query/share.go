package query

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/ballast/ballast/internal/analysis/rot"
	"github.com/ballast/ballast/internal/price"
	"github.com/ballast/ballast/internal/session"
)

const (
	shareFormat  = "ballast-share"
	shareVersion = 1 // fixes the buckets and the signals, so that shares can be pooled
	maxShareSize = 1 << 20
)

// ShareResult is a history as anonymous counts. Its only text is ballast's own words and
// the names of listed models; it has no [Header], which holds times and paths.
type ShareResult struct {
	Schema  int            `json:"schema"`
	Format  string         `json:"format"`
	Version int            `json:"version"`
	Demo    bool           `json:"demo"`
	Chains  int            `json:"chains"`
	Curves  []SharedCurve  `json:"curves"`
	Factors []SharedFactor `json:"factors"`
}

// A SharedCurve is one person's sums on a scale that is the same for everybody: tenths
// of one window, or fixed sizes in tokens.
type SharedCurve struct {
	Axis   rot.Axis `json:"axis"`
	Window int64    `json:"window,omitzero"`
	rot.Cluster
}

func (c *SharedCurve) scale() rot.Scale {
	if c.Axis == rot.ByFill {
		return rot.FillScale(session.Tokens(c.Window))
	}
	return rot.TokenScale()
}

// A SharedFactor is the counts behind a [Factor].
type SharedFactor struct {
	Factor  rot.Factor   `json:"factor"`
	Verdict rot.Strength `json:"verdict"`
	Echoes  rot.Factor   `json:"echoes,omitzero"`
	Level   string       `json:"level,omitzero"`
	Exposed rot.Count    `json:"exposed"`
	Other   rot.Count    `json:"other"`
}

// Share reduces the history to counts that are safe to publish.
func Share(d *Data) *ShareResult {
	sample := rot.Collect(d.History, d.Zone, nil)
	r := &ShareResult{Schema: Schema, Format: shareFormat, Version: shareVersion, Demo: d.Coverage.Demo, Chains: sample.Chains()}
	add := func(s rot.Sample, c SharedCurve) {
		c.Cluster = *s.AsCluster(c.scale())
		for _, t := range c.Terms() {
			t.For, t.Against, t.Variance, t.Size = fourPlaces(t.For), fourPlaces(t.Against), fourPlaces(t.Variance), fourPlaces(t.Size)
		}
		r.Curves = append(r.Curves, c)
	}
	add(sample, SharedCurve{Axis: rot.ByTokens})
	for _, part := range rot.Split(sample, func(run *rot.Run) session.Tokens { return run.Window }) {
		if part.Key > 0 {
			add(part.Sample, SharedCurve{Axis: rot.ByFill, Window: int64(part.Key)})
		}
	}
	for _, f := range rot.Factors(sample, rot.Judge(sample, rot.Level)[0].Scale) {
		level := f.Level
		if level != "" && (f.Factor == rot.Model && !price.IsListed(level) || f.Factor == rot.Agent && d.Reader.Importer(level) == nil) {
			level = "unlisted"
		}
		r.Factors = append(r.Factors, SharedFactor{f.Factor, f.Strength, f.Echoes, level, f.Exposed, f.Other})
	}
	return r
}

// PoolResult is the verdict on several people's shares, each person being one cluster.
type PoolResult struct {
	Schema int    `json:"schema"`
	Basis  string `json:"basis"`
	Demo   bool   `json:"demo"` // some share is of the made-up history
	People int    `json:"people"`
	RotCurve
	OtherCurves []RotCurve `json:"other_curves"`
	Repeated    []string   `json:"repeated_files"` // the same counts as an earlier file; counted once
}

// Pool combines the shares in some files.
func Pool(paths []string) (*PoolResult, error) {
	r := &PoolResult{Schema: Schema, Basis: Measured}
	var curves []*rot.Curve
	byScale := map[rot.Scale]*rot.Curve{}
	seen := map[rot.Cluster]bool{}
	for _, path := range paths {
		share, err := readShare(path)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
		if seen[share.Curves[0].Cluster] {
			r.Repeated = append(r.Repeated, path)
			continue
		}
		seen[share.Curves[0].Cluster] = true
		r.People, r.Demo = r.People+1, r.Demo || share.Demo
		for _, c := range share.Curves {
			scale := c.scale()
			if byScale[scale] == nil {
				byScale[scale] = &rot.Curve{Scale: scale}
				curves = append(curves, byScale[scale])
			}
			byScale[scale].Add(&c.Cluster)
		}
	}
	all := rotCurves(rot.JudgeCurves(curves, rot.Level))
	for i := range all {
		if c := &all[i]; c.Clusters < rot.MinClusters {
			c.MoreClusters = rot.MinClusters - c.Clusters // a person says far more than a chain
		}
	}
	r.RotCurve, r.OtherCurves = all[0], all[1:]
	return r, nil
}

func readShare(path string) (*ShareResult, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxShareSize+1))
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	return parseShare(data)
}

func parseShare(data []byte) (*ShareResult, error) {
	const notOne = "it is not the output of ballast share"
	switch {
	case len(data) > maxShareSize:
		return nil, errors.New(notOne + ": it is larger than 1 MiB")
	case bytes.HasPrefix(data, []byte("\xff\xfe")), bytes.HasPrefix(data, []byte("\xfe\xff")):
		return nil, errors.New("the file is UTF-16; save it as UTF-8")
	}
	var share ShareResult
	err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &share)
	switch {
	case share.Format != shareFormat:
		return nil, errors.New(notOne)
	case share.Version != shareVersion:
		return nil, fmt.Errorf("it has version %d, and this ballast pools version %d", share.Version, shareVersion)
	case err != nil:
		return nil, fmt.Errorf("it is damaged: %w", err)
	case len(share.Curves) == 0:
		return nil, errors.New("it has no curve")
	}
	var scales []rot.Scale
	for i, c := range share.Curves {
		known := c.Axis == rot.ByTokens || c.Axis == rot.ByFill && c.Window > 0 && c.Window <= session.MaxTokens
		if !known || !c.Possible() || slices.Contains(scales, c.scale()) {
			return nil, fmt.Errorf("curve %d is repeated, or has an impossible scale or count", i+1)
		}
		scales = append(scales, c.scale())
	}
	return &share, nil
}

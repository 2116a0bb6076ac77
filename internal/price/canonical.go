package price

import "strings"

// Canonical returns a model id without what providers add to it: a route or ARN,
// a Bedrock region and version, a date, a reasoning effort, and "[1m]".
func Canonical(id string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	id = strings.TrimSuffix(id, "[1m]")
	id = id[strings.LastIndexByte(id, '/')+1:]
	if _, rest, ok := strings.Cut(id, "anthropic."); ok {
		id = rest
	}
	id, _, _ = strings.Cut(id, "@")
	if !strings.HasPrefix(id, "claude-") {
		return listedSpelling(id)
	}

	id, _, _ = strings.Cut(id, ":")
	parts := strings.Split(strings.ReplaceAll(id, ".", "-"), "-")
	for len(parts) > 2 && isRelease(parts[len(parts)-1]) {
		parts = parts[:len(parts)-1]
	}
	id = strings.Join(parts, "-")
	if id == "claude-opus-4" || id == "claude-sonnet-4" {
		id += "-0"
	}
	return id
}

// listedSpelling returns the listed model that the id of another maker's model is a
// snapshot or a setting of, or else the id. A few snapshots have a price of their own, so
// nothing is removed from an id that is listed. A tag such as ":free", or the ":8b" of a
// model that is run locally, is never removed: the list price does not apply.
func listedSpelling(id string) string {
	name := strings.TrimPrefix(id, "openai.")
	if name != id {
		name = strings.TrimSuffix(name, "-1:0") // Bedrock
	}
	const mostSuffixes = 3
	for range mostSuffixes + 1 {
		if _, found := listed(name); found {
			return name
		}
		shorter := trimVariant(name)
		if shorter == name {
			break
		}
		name = shorter
	}
	return id
}

// trimVariant removes one suffix that does not change the price.
func trimVariant(id string) string {
	shapes := []string{"-20##-##-##", "-20######", "-latest"}
	switch {
	case strings.HasPrefix(id, "gemini-"):
		shapes = append(shapes, "-##-20##", "-##-##", "-00#", "-preview", "-customtools")
	case strings.HasPrefix(id, "gpt-"):
		shapes = append(shapes, "-minimal", "-low", "-medium", "-high", "-xhigh")
	}
	for _, shape := range shapes {
		if cut := len(id) - len(shape); cut > 0 && fits(id[cut:], shape) {
			return id[:cut]
		}
	}
	return id
}

// fits reports whether text equals a shape of the same length, in which # is any digit.
func fits(text, shape string) bool {
	for i := range len(shape) {
		if text[i] != shape[i] && (shape[i] != '#' || text[i]-'0' >= 10) {
			return false
		}
	}
	return true
}

// isRelease reports whether part of an id is a date, a Bedrock version or "latest".
func isRelease(part string) bool {
	digits := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	version, isVersion := strings.CutPrefix(part, "v")
	return part == "latest" || len(part) == 8 && digits(part) || isVersion && digits(version)
}

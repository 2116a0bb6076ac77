package price

import "strings"

// Canonical returns a model id without what providers add to it: a route or ARN,
// a Bedrock region and version, a Vertex or Anthropic date, and "[1m]".
func Canonical(id string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	id = strings.TrimSuffix(id, "[1m]")
	id = id[strings.LastIndexByte(id, '/')+1:]
	if _, rest, ok := strings.Cut(id, "anthropic."); ok {
		id = rest
	}
	id, _, _ = strings.Cut(id, "@")
	if !strings.HasPrefix(id, "claude-") {
		return id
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

// isRelease reports whether part of an id is a date, a Bedrock version or "latest".
func isRelease(part string) bool {
	digits := func(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }
	version, isVersion := strings.CutPrefix(part, "v")
	return part == "latest" || len(part) == 8 && digits(part) || isVersion && digits(version)
}

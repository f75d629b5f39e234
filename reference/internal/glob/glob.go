// Package glob matches the patterns of KEYS, SCAN and PSUBSCRIBE. They work on
// bytes, give a slash no meaning, and are never malformed.
package glob

// Match reports whether all of text fits pattern. It takes at most the product
// of their lengths, since only the last star is ever retried.
func Match(pattern, text string) bool {
	p, t := 0, 0
	afterStar, retry := -1, 0
	for t < len(text) {
		if p < len(pattern) && pattern[p] == '*' {
			if p++; p == len(pattern) {
				return true
			}
			afterStar, retry = p, t
		} else if width, ok := matchByte(pattern[p:], text[t]); ok {
			p, t = p+width, t+1
		} else if afterStar >= 0 {
			retry++
			p, t = afterStar, retry
		} else {
			return false
		}
	}
	for p < len(pattern) && pattern[p] == '*' {
		p++
	}
	return p == len(pattern)
}

// matchByte tries the element that starts pattern, and returns its width.
func matchByte(pattern string, c byte) (width int, ok bool) {
	switch {
	case pattern == "":
		return 0, false
	case pattern[0] == '?':
		return 1, true
	case pattern[0] == '[':
		return matchClass(pattern, c)
	case pattern[0] == '\\' && len(pattern) > 1:
		return 2, pattern[1] == c
	}
	return 1, pattern[0] == c
}

// matchClass lets the end of the pattern close a class, and takes a range in
// either order.
func matchClass(pattern string, c byte) (width int, ok bool) {
	i := 1
	negated := i < len(pattern) && pattern[i] == '^'
	if negated {
		i++
	}
	for ; i < len(pattern) && pattern[i] != ']'; i++ {
		from, to := pattern[i], pattern[i]
		if from == '\\' && i+1 < len(pattern) {
			i++
			from, to = pattern[i], pattern[i]
		} else if i+2 < len(pattern) && pattern[i+1] == '-' {
			i += 2
			to = pattern[i]
		}
		ok = ok || min(from, to) <= c && c <= max(from, to)
	}
	return min(i+1, len(pattern)), ok != negated
}

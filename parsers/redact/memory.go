package redact

import (
	"net/url"
	"strings"
)

const (
	anchorSize  = minPassword
	anchorStep  = 8
	maxAnchors  = 1 << 15 // in one generation of a log's memory
	maxSharers  = 8       // values that are told apart under one anchor
	maxLearnt   = 8 << 10 // bytes of one value
	minFragment = 8
)

// A memory recognises values again, whole or cut short. It indexes a few bytes, an anchor, at every
// few positions of each.
type memory struct {
	values  map[string]bool
	anchors map[string][]anchor
	size    int
}

type anchor struct {
	value  string
	offset int
}

func (m *memory) full() bool { return m.size >= maxAnchors }

// learn remembers a credential, unless it is a word that would be missed elsewhere, as the
// password "postgres" would.
func (m *memory) learn(value string) {
	value = head(value, maxLearnt)
	if m.values[value] || !distinctive(value) {
		return
	}
	if m.values == nil {
		m.values, m.anchors = map[string]bool{}, map[string][]anchor{}
	}
	value = strings.Clone(value)
	m.values[value] = true
	for offset := 0; offset < len(value); offset += anchorStep {
		m.index(value, min(offset, len(value)-anchorSize))
	}
	m.index(value, len(value)-anchorSize)
	if plain, err := url.PathUnescape(value); err == nil && !strings.Contains(plain, "%") {
		m.learn(plain)
	}
	if plain, ok := unbase64(value); ok {
		m.learn(plain[strings.IndexByte(plain, ':')+1:])
	}
}

func (m *memory) index(value string, offset int) {
	m.size++
	if key := value[offset : offset+anchorSize]; len(m.anchors[key]) < maxSharers {
		m.anchors[key] = append(m.anchors[key], anchor{value, offset})
	}
}

func distinctive(value string) bool {
	if strings.Contains(value, Mark) {
		return false
	}
	return passwordLike(value) || len(value) >= 12 && (!slug(value) || strings.Count(value, "-") >= 3) && !namesSecret(value) ||
		len(value) >= 10 && all(value, digit)
}

// find returns where remembered values, or telling pieces of them, stand in s.
func (m *memory) find(s string) []Span {
	if m.size == 0 {
		return nil
	}
	var spans []Span
	for i := 0; i+anchorSize <= len(s); i++ {
		reach := i
		for _, a := range m.anchors[s[i:i+anchorSize]] {
			span, ok := a.match(s, i)
			if ok {
				spans = append(spans, span)
			}
			reach = max(reach, span.End-2*anchorStep)
		}
		i = reach
	}
	return spans
}

// match extends the anchor found at i in both directions, and judges the result.
func (a anchor) match(s string, i int) (Span, bool) {
	left, right := 0, anchorSize
	for left < min(i, a.offset, 8*anchorStep) && s[i-left-1] == a.value[a.offset-left-1] {
		left++
	}
	for i+right < len(s) && a.offset+right < len(a.value) && s[i+right] == a.value[a.offset+right] {
		right++
	}
	span := Span{i - left, i + right}
	text := s[span.Start:span.End]
	first, last := left == a.offset, a.offset+right == len(a.value)
	apartLeft, apartRight := !is(at(s, span.Start-1), alnum), !is(at(s, span.End), alnum)
	switch {
	case first && last:
		return span, len(text) >= 10 || apartLeft && apartRight
	case first && hasAnyPrefix(s[span.End:], "...", "…"), last && hasAnyPrefix(tail(s[:span.Start], 3), "...", "…"):
		return span, true
	}
	return span, len(text) >= minFragment && (first || apartLeft) && (last || apartRight) &&
		(random(head(text, preview)) || len(text) >= 12 && len(text)*2 > len(a.value) && !slug(text))
}

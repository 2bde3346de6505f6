package redact

import (
	"html"
	"sort"
	"strconv"
	"strings"
)

// A view is a text with some encoding undone, and the way back to the original's offsets.
type view struct {
	text   string
	parent *view
	edits  []edit
}

// An edit records that a range of the parent became the range to of the view.
type edit struct{ from, to Span }

// readings returns the ways to read s. The first is without colour and string escapes. The next is
// without those of URLs and HTML too; both are needed, since %26 ends a value in an encoded form
// and is part of one in a URL. The others are the texts that s quotes.
func readings(s string) []*view {
	whole := &view{text: s}
	views := []*view{whole.decode("\x1b\\", unescaper(false))}
	if decoded := views[0].decode("%&", unquote); decoded != views[0] {
		views = append(views, decoded)
	}
	for _, span := range quotedTexts(s) {
		inner := &view{s[span.Start:span.End], whole, []edit{{from: Span{0, span.Start}}}}
		views = append(views, inner.decode("\x1b\\", unescaper(true)))
	}
	return views
}

// quotedTexts finds the strings that hold whole lines, as when Ansible reports a command's output.
func quotedTexts(s string) []Span {
	if !strings.Contains(s, `\n`) {
		return nil
	}
	var spans []Span
	start, lines := -1, false
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '\\':
			i++
			lines = lines || at(s, i) == 'n'
		case s[i] == '"' && start < 0:
			start, lines = i+1, false
		case s[i] == '"' || s[i] == '\n':
			if start >= 0 && lines {
				spans = append(spans, Span{start, i})
			}
			start = -1
		}
	}
	return spans
}

// A decoder reads the escape at s[i], and returns its meaning and size. Size 0 means there is none.
type decoder func(s string, i int) (meaning string, size int)

// decode returns v itself if there is nothing to decode. Escapes begin with one of the starters.
func (v *view) decode(starters string, read decoder) *view {
	var b strings.Builder
	var edits []edit
	copied := 0
	for i := 0; ; {
		n := strings.IndexAny(v.text[i:], starters)
		if n < 0 {
			break
		}
		i += n
		meaning, size := read(v.text, i)
		if size == 0 {
			i++
			continue
		}
		b.WriteString(v.text[copied:i])
		edits = append(edits, edit{Span{i, i + size}, Span{b.Len(), b.Len() + len(meaning)}})
		b.WriteString(meaning)
		i += size
		copied = i
	}
	if edits == nil {
		return v
	}
	b.WriteString(v.text[copied:])
	return &view{b.String(), v, edits}
}

// locate translates spans of the view into spans of the original, in place.
func (v *view) locate(spans []Span) []Span {
	for ; v.parent != nil; v = v.parent {
		for i, span := range spans {
			spans[i] = Span{v.source(span.Start).Start, v.source(span.End - 1).End}
		}
	}
	return spans
}

// source returns the range of the parent that the byte at i came from.
func (v *view) source(i int) Span {
	if n := sort.Search(len(v.edits), func(n int) bool { return v.edits[n].to.Start > i }); n > 0 {
		e := v.edits[n-1]
		if i < e.to.End {
			return e.from
		}
		i += e.from.End - e.to.End
	}
	return Span{i, i + 1}
}

// unescaper drops colour codes, and decodes backslash escapes at any depth of nesting. The latter
// count only after a quote on their line: elsewhere a backslash belongs to a path or a password.
func unescaper(quoted bool) decoder {
	seen := 0
	return func(s string, i int) (string, int) {
		if s[i] == '\x1b' {
			return "", colourEnd(s, i+1, i) - i
		}
		if last := strings.LastIndexAny(s[seen:i], "\n\"'"); last >= 0 {
			quoted = s[seen+last] != '\n'
		}
		seen = i
		end := i + 1
		for at(s, end) == '\\' && end-i < 16 {
			end++
		}
		switch c := at(s, end); {
		case c == '"' || c == '/' && quoted:
			return s[end : end+1], end + 1 - i
		case !quoted:
			return "", 0
		case c == 'n' || c == 'r' || c == 't' || c == 'b' || c == 'f':
			return [...]string{"\n", "\r", "\t", "\b", "\f"}[strings.IndexByte("nrtbf", c)], end + 1 - i
		case c == 'u' && end+5 <= len(s):
			if code, err := strconv.ParseUint(s[end+1:end+5], 16, 16); err == nil {
				if after := colourEnd(s, end+5, i); code == '\x1b' && after > i {
					return "", after - i
				}
				return string(rune(code)), end + 5 - i
			}
		}
		if end-i >= 2 {
			return `\`, 2
		}
		return "", 0
	}
}

// colourEnd returns the end of the control sequence whose bracket is at i, or otherwise.
func colourEnd(s string, i, otherwise int) int {
	if end := skipAny(s, i+1, "0123456789;:?"); at(s, i) == '[' && is(at(s, end), letter) && !strings.HasPrefix(s[i:], Mark) {
		return end + 1
	}
	return otherwise
}

// unquote decodes the escapes of URLs and HTML: punctuation only, since no encoder escapes letters.
func unquote(s string, i int) (string, int) {
	if s[i] == '&' {
		entity := head(s[i:], 6)
		entity = entity[:strings.IndexByte(entity, ';')+1]
		if meaning := html.UnescapeString(entity); len(meaning) == 1 {
			return meaning, len(entity)
		}
		return "", 0
	}
	digits := head(s[i+1:], 2)
	code, err := strconv.ParseUint(digits, 16, 7)
	if err != nil || len(digits) < 2 || code < ' ' && code != '\n' || is(byte(code), alnum) {
		return "", 0
	}
	return string(rune(code)), 3
}

package redact

import "strings"

// preview is how much of a value is read to judge it. Only a credential is read to its end, which
// keeps the time linear when names stand inside each other's values.
const preview = 160

// A value is the text that follows a name or a flag.
type value struct {
	Span
	text   string
	quoted bool
}

// readValue reads the value that begins at i, up to limit bytes of it.
func readValue(s string, i, limit int) value {
	s = head(s, i+limit)
	// A shell writes a nested quote as '"'"' or '\'', and Python has triple quotes.
	start := skipAny(head(s, i+8), i, `"'\`+"`")
	opening := strings.TrimRight(s[i:start], `\`)
	if start = i + len(opening); opening == "" {
		return bareValue(s, i)
	}
	if len(opening) == 2 && opening[0] == opening[1] || is(at(s, start), blank|lineBreak) || oneOf(at(s, start), ",;)]}") || concatenates(s[start:]) {
		return value{Span: Span{start, start}} // empty, or the quote closes a string that held the name
	}
	mark := opening[len(opening)-1]
	for end := start; end < len(s) && !is(s[end], lineBreak); end++ {
		next := at(s, end+1)
		if s[end] == mark && !is(next, alnum) {
			text := strings.TrimRight(s[start:end], `\`)
			return value{Span{start, start + len(text)}, text, true}
		}
		if s[end] == '"' && oneOf(next, ",:]}") {
			break // the end of a JSON string around an unclosed quote
		}
	}
	v := bareValue(s, start)
	v.quoted = true
	return v
}

// concatenates reports whether s, which follows a quote, adds an expression to a string.
func concatenates(s string) bool {
	return oneOf(at(s, 0), "+.") && !opaque(s[:until(s, 0, boundary|divider)])
}

// bareValue reads up to a space, a quote, or punctuation that leads to another field.
func bareValue(s string, start int) value {
	end, depth := start, 0
	for ; end < len(s) && !is(s[end], boundary); end++ {
		c := s[end]
		if !is(c, divider) {
			continue
		}
		if oneOf(c, "([{<") && at(s, end+1) != '/' {
			depth++
			continue
		}
		if oneOf(c, ")]}>") && depth > 0 {
			depth--
		} else if endsValue(s, end) {
			break
		}
	}
	text := strings.TrimRight(s[start:end], ".:")
	return value{Span: Span{start, start + len(text)}, text: text}
}

// endsValue reports whether the punctuation at i is syntax rather than part of a password.
func endsValue(s string, i int) bool {
	next := at(s, i+1)
	switch s[i] {
	case '\\':
		return next == 'n' || next == '\\' || is(next, boundary)
	case '<':
		return next == '/' && is(at(s, i+2), letter)
	case ')', ']', '}', '>':
		return is(next, boundary|divider) || next == '.'
	case ',', ';', '&', '|':
		ahead := head(s[i+1:], 40)
		end := skip(ahead, 0, nameByte)
		if s[i] == ';' && at(ahead, end) == ' ' { // User Id=
			end = skip(ahead, end+1, letter)
		}
		return is(next, boundary|divider) || end > 0 && oneOf(at(ahead, end), "=:") && (end <= 5 || !random(ahead[:end]))
	}
	return false
}

// credential judges a value by its name's strength. Rest is the text after it.
func (v value) credential(level strength, tie syntax, rest string) bool {
	t := v.text
	switch {
	case len(t) < 3 || level == none || level == possible && len(t) < minOpaque:
		return false
	case all(t, digit):
		return level == certain && len(t) >= minPassword && (v.quoted || tie >= entry)
	case harmless(t):
		return false
	case has(t, blank):
		return level > possible && tie != loose && t[0] != '-' && at(rest, 0) != '`' && !sentence(t)
	case tie != literal && !has(t, lower) && strings.Contains(t, "_") && !opaque(t):
		return false // a variable's name
	case !v.quoted && expression(t, rest, tie):
		return false
	case opaque(t):
		return level > possible || generated(t) || tie != loose && !strings.Contains(t, ":")
	case level == possible:
		return false
	case tie == loose:
		return chosen(t) && (level == certain || random(t) || has(t, upper) && !strings.ContainsAny(t, "_-"))
	case level == likely && tie == spaced && !v.quoted && all(t, nameByte) && !random(t):
		return false // one variable is given another
	case passwordLike(t):
		return login(t) || !hasAnyPrefix(rest, ": ") && (!slug(t) || (v.quoted || tie >= entry) && (level == certain || randomPart(t)))
	}
	return level == certain && v.words(tie, rest)
}

// words judges a value that has neither digits nor symbols.
func (v value) words(tie syntax, rest string) bool {
	t := v.text
	if plays(t, roleProse) || namesSecret(t) && (tie != literal || all(t, upper|joiner) && !is(at(rest, 0), lineBreak)) {
		return false
	}
	switch {
	case v.quoted, tie == literal:
		return true
	case tie == tight:
		return !inCode(rest)
	case !is(at(rest, 0), lineBreak):
		return false
	case tie == entry:
		return !has(t[1:], upper) || len(t) >= minOpaque
	}
	return tie == spaced && len(t) >= 10 && all(t, lower)
}

// namesSecret reports whether s is itself the name of a credential, as in password=dbPassword.
func namesSecret(s string) bool {
	_, word := lastWord(s)
	return all(s, nameByte) && (plays(word, roleName) || !has(s, lower) && strings.Contains(s, "_"))
}

// expression reports whether an unquoted value is source code, or another assignment.
func expression(t, rest string, tie syntax) bool {
	name := t[:skip(t, skipAny(t, 0, "&*!"), nameByte)]
	if at(t, len(name)) == '=' && len(name)+2 < len(t) && (plays(name, roleAbout) || tie == colon && wordy(name)) {
		return true // --secret id=npmrc
	}
	if tie == literal {
		return false
	}
	if open := strings.IndexAny(t, "([{<"); open >= 0 && (!random(t[:open]) || open < 4 && !random(t)) &&
		(open == len(name) || qualified(t[:open])) && (oneOf(t[len(t)-1], "([{<)]}>") || !has(t, digit) || oneOf(at(rest, 0), `,"'`)) {
		return true // a call, an index or a generic type
	}
	if all(t, nameByte) && !is(t[0], upper|digit) && !random(t) {
		if before, _ := lastWord(t); namesSecret(t) && (before != "" || inCode(rest)) || tie == spaced && inCode(rest) {
			return true // a variable
		}
	}
	array := t[0] == '[' && at(t, skip(t, 1, digit)) == ']'
	repetition := strings.HasPrefix(t, "1*") // in a grammar
	return qualified(t) || array || repetition
}

// inCode reports whether the text after a value goes on as a list of arguments or a statement does.
func inCode(rest string) bool {
	return oneOf(at(rest, 0), ",)") || at(rest, 0) == ';' && !is(at(rest, 1), letter)
}

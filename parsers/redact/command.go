package redact

import (
	_ "embed"
	"slices"
	"strings"
)

// maxCommand is how much of a command line is read.
const maxCommand = 2 << 10

//go:embed commands.txt
var commandsFile string

// A program lists the places of its credentials, in the notation that commands.txt explains.
type program []string

var programs = func() map[string]program {
	table := map[string]program{}
	for _, row := range rows(commandsFile) {
		colon := slices.Index(row, ":")
		for _, name := range row[:colon] {
			table[name] = row[colon+1:]
		}
	}
	return table
}()

// arguments appends a command's words from i to its end, across continued lines, and returns that end.
func arguments(args []value, s string, i int) ([]value, int) {
	gap := " \t"
	if is(at(s, i), quote) { // a list of strings, as Python and Docker print a command
		i, gap = i+1, ", \t\n"
	}
	for s = head(s, i+maxCommand); ; {
		i = skipAny(s, i, gap)
		if strings.HasPrefix(s[i:], "\\\n") {
			i += 2
			continue
		}
		if is(at(s, i), lineBreak) || oneOf(s[i], "|;&>`]") {
			return args, i
		}
		end := until(s, i, boundary)
		v := value{Span: Span{i, end}, text: s[i:end]}
		if end == i {
			if v = readValue(s, i, 2*preview); v.text == "" && !strings.HasPrefix(s[i:], "''") && !strings.HasPrefix(s[i:], `""`) {
				return args, i // the quote closes a string around the command
			}
			end = skipAny(s, v.End, `\"'`)
		} else if trimmed := strings.TrimRight(v.text, `;\`); trimmed != "" {
			v.text, v.End = trimmed, i+len(trimmed)
		}
		args, i = append(args, v), max(end, i+1)
	}
}

// command looks through the arguments of the program whose name ends at end. One of them may be
// another program, as in "sshpass -p X mysql -pY".
func (sc *scanner) command(p program, start, end int) {
	if start < sc.commandEnd {
		return
	}
	sc.kind = CommandPassword
	args, stop := arguments(make([]value, 0, 16), sc.text, end)
	if p[0] == "piped" {
		sc.commandEnd = end + (stop-end)/2 // what it prints may be a command too
		sc.piped(args, start, stop)
		return
	}
	sc.commandEnd = stop
	for n, arg := range args {
		for _, place := range p {
			sc.argument(place, args, n)
		}
		if inner := programs[arg.text]; inner != nil && (n <= 2 || !slices.Contains(inner, "any")) {
			p = inner
		} else if arg.text == "ssh" || arg.text == "scp" || arg.text == "rsync" {
			p = nil // their -p is no password
		}
	}
	for _, arg := range args {
		if arg.quoted && has(arg.text, blank) {
			sc.commandEnd = min(sc.commandEnd, max(arg.Start, end+(stop-end)/2))
		}
	}
}

// argument removes the credential that args[n] holds or announces at the given place.
func (sc *scanner) argument(place string, args []value, n int) {
	place, separator, _ := strings.Cut(place, "=")
	flag, joinedOnly := strings.CutSuffix(place, "+")
	arg := args[n]
	switch {
	case place == "any" || place == "last":
		flagged := n > 0 && strings.HasPrefix(args[n-1].text, "-") && len(args[n-1].text) > 2 && args[n-1].text != "-String" || n > 0 && args[n-1].text == "-u"
		if flagged || strings.HasPrefix(arg.text, "-") || place == "last" && n < len(args)-1 || place == "any" && n > 4 {
			return
		}
		if separator == "" {
			if chosen(arg.text) && (has(arg.text, upper) && has(arg.text, lower) && !strings.ContainsAny(arg.text, "=:.,(") || n == 0 && opaque(arg.text)) {
				sc.add(arg.Span)
			}
			return
		}
	case arg.text == flag && n+1 < len(args) && (!joinedOnly || args[n+1].Start <= arg.End+1 && args[n+1].quoted):
		if arg = args[n+1]; strings.HasPrefix(arg.text, "-") && !opaque(arg.text) {
			return
		}
	case len(arg.text) > len(flag) && strings.HasPrefix(arg.text, flag):
		rest := strings.TrimPrefix(arg.text[len(flag):], "=")
		if !joinedOnly && separator == "" && !chosen(rest) {
			return // another flag, such as -password
		}
		arg = arg.from(len(arg.text) - len(rest))
	default:
		return
	}
	if separator != "" {
		user, password, found := strings.Cut(arg.text, separator)
		if password == "" && opaque(user) && found {
			sc.add(Span{arg.Start, arg.Start + len(user)}) // a key in the user's place
		}
		if !found || user == "" && place == "any" {
			return
		}
		if arg = arg.from(len(user) + 1); place == "any" {
			arg.text, _, _ = strings.Cut(arg.text, "@")
			arg.End = arg.Start + len(arg.text)
		}
	}
	if arg.credential(certain, literal, "") {
		sc.add(arg.Span)
	}
}

// from returns the value without its first n bytes.
func (v value) from(n int) value {
	v.Start, v.text = v.Start+n, v.text[n:]
	return v
}

// piped removes what echo hands to a program that takes credentials. A shell's trace prints the
// commands of a pipeline on lines of their own, in any order.
func (sc *scanner) piped(args []value, start, stop int) {
	if len(args) == 0 {
		return
	}
	s, arg := sc.text, args[len(args)-1]
	if user, _, found := strings.Cut(arg.text, ":"); found && all(user, nameByte) {
		arg = arg.from(len(user) + 1)
	}
	if !chosen(arg.text) || strings.Contains(strings.TrimRight(arg.text, "="), "=") {
		return
	}
	receiver := lineAfter(s, stop, preview)
	if prefix := lineBefore(s, start, preview); receiver == "" && strings.HasSuffix(prefix, "+ ") {
		above := lineBefore(s, max(0, start-len(prefix)-1), preview)
		below := lineAfter(s, skip(s, stop, lineBreak), preview)
		for _, line := range []string{above, below} {
			if strings.Contains(head(line, len(prefix)+1), "+ ") && (!all(arg.text, hexDigit) || strings.Contains(line, "stdin")) {
				receiver += line + " "
			}
		}
	}
	if mentions(receiver, roleConsumer) {
		sc.add(arg.Span)
	}
}

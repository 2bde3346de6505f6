package evidence

import (
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"

	"pitcrew/parsers/lazy"
)

// place is where a line of the log names a file and a line in it.
type place struct {
	start, end int // of the path
	line       int
	column     bool // a column follows the line, as in a compiler's message but not a logger's
}

// lineMarks are what tools write between a path and its line number.
var lineMarks = []string{":", "(", ":[", ":(", `", line `, ", line ", " line ", " at line ", " on line ", ":line ", ": line ", ": (", ": ", " @ ", " "}

// hostEndings tell "example.com:443" from a file.
var hostEndings = []string{"com", "org", "net", "io", "dev", "local", "internal", "test", "svc", "cloud", "de", "ru", "localhost"}

// findPlace returns the first file and line that text names.
func findPlace(text []byte) (place, bool) {
	for dot := 0; ; dot++ {
		next := bytes.IndexByte(text[dot:], '.')
		if next < 0 {
			return placeWithoutDot(text)
		}
		dot += next
		end := skipWord(text, dot+1)
		if !isExtension(text[dot+1 : end]) {
			continue
		}
		line, column := lineAfter(text[end:])
		if line == 0 || slices.Contains(hostEndings, string(text[dot+1:end])) {
			continue
		}
		start := dot
		for start > 0 && isPathByte(text[start-1]) {
			start--
		}
		if host := hasPrefix(text[start:], "//") && !hasPrefix(text[start:], "///"); start < dot && !host {
			return place{start, end, line, column}, true
		}
	}
}

// isExtension tells the end of a file's name from that of a method's.
func isExtension(b []byte) bool {
	return len(b) > 0 && len(b) <= len("properties") && isLetter(b[0]) && (len(b) <= len("Rmd") || !slices.ContainsFunc(b, isUpper))
}

// startsWithColumn is a quick test for "path:12:3:", the form of a diagnostic in every language.
func startsWithColumn(text []byte) bool {
	colon := bytes.IndexByte(text, ':')
	if colon < 1 || !isLetter(text[colon-1]) {
		return false
	}
	_, column := lineAfter(text[colon:])
	return column
}

// placeWithoutDot reads "Dockerfile:12", and the "12:3  " or "12 | ERROR |" of linters that name the file on a line above.
func placeWithoutDot(text []byte) (place, bool) {
	if end := skipDigits(text, 0); end > 0 {
		rest := text[end:]
		if !hasPrefix(rest, " | ERROR ") && !hasPrefix(rest, " | WARNING |") && (!hasPrefix(rest, ":") || !hasPrefix(rest[skipDigits(rest, 1):], "  ")) {
			return place{}, false
		}
		line, _ := strconv.Atoi(string(text[:end]))
		return place{line: line, column: true}, line > 0
	}
	end := skipWord(text, 0)
	if !hasSuffix(text[:end], "file") || !isUpper(text[0]) {
		return place{}, false
	}
	line, column := lineAfter(text[end:])
	return place{0, end, line, column}, line > 0
}

// lineAfter reads the line number that follows a path, and reports whether a column follows that.
func lineAfter(rest []byte) (line int, column bool) {
	if c := byteAt(rest, 0); c != ':' && c != '(' && c != '"' && c != ',' && c != ' ' {
		return 0, false
	}
	for _, mark := range lineMarks {
		if !isDigit(byteAt(rest, len(mark))) || !hasPrefix(rest, mark) {
			continue
		}
		end := skipDigits(rest, len(mark))
		after := byteAt(rest, end)
		if isLetter(after) || (mark == ": " || mark == " ") && after != ':' || end-len(mark) > 7 {
			return 0, false
		}
		line, _ = strconv.Atoi(string(rest[len(mark):end]))
		return line, (after == ':' || after == ',') && isDigit(byteAt(rest, end+1))
	}
	return 0, false
}

func isPathByte(c byte) bool {
	return isWord(c) || isJoiner(c) || c == '@' || c == '+' || c == '~' || c >= 0x80
}

// findFile returns the first word of text that is the path of a file.
func findFile(text []byte) (string, bool) {
	for word := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r < 0x80 && r != ':' && !isPathByte(byte(r)) }) {
		file, _, _ := strings.Cut(strings.TrimRight(string(word), ".:"), "::")
		extension := strings.TrimPrefix(path.Ext(file), ".")
		if len(file) > len(extension)+1 && !strings.Contains(file, ":") &&
			slices.Contains(sourceEndings, extension) && (strings.ContainsAny(file, `/\`) || !strings.EqualFold(file, "node.js")) {
			return file, true
		}
	}
	return "", false
}

// sourceEndings tell a file from a host, a package or a field where no line number does.
var sourceEndings = strings.Fields(`c cc cfg clj cljs cmake conf cpp cs csproj css dart erl ex exs fs go gradle groovy h hpp hs html ini j2
	java jl js json jsx kt kts less lock lua m md mjs ml mm php pl pm proto ps1 py R Rd rb rs rst scala scss sh spec sql svelte swift
	t tex tf toml ts tsx txt vue xml yaml yml`)

// isPathAlone reports whether body holds nothing but a file's path, as linters print above their findings.
func isPathAlone(body []byte) bool {
	file, ok := findFile(body)
	return ok && countLetters(body) <= countLetters([]byte(file))+len("FILE")
}

// usualCheckout matches the folders that CI systems clone into, for logs that do not name theirs.
var usualCheckout = lazy.Regexp(`^(?:.*?/builds/(?:[\w-]{8,9}/\d+/)?|/home/runner/work/|/home/travis/build/|/Users/travis/build/|/Users/runner/work/|/__w/)[^/]+/[^/]+/|` +
	`^(?:.*?/workspace|/builddir/build/BUILD)/[^/]+/`)

// relative returns file as the repository knows it, where that can be told.
func relative(file, checkout string) string {
	file = path.Clean(strings.ReplaceAll(file, `\`, "/"))
	if _, folder, hasDrive := strings.Cut(checkout, ":"); hasDrive {
		checkout = folder
	}
	if inside, ok := strings.CutPrefix(file, checkout); ok && checkout != "" {
		return inside
	}
	if strings.HasPrefix(file, "/") {
		return file[len(usualCheckout().FindString(file)):]
	}
	return file
}

var libraryFolders = []string{
	"node_modules/", "site-packages/", "dist-packages/", "/usr/lib", "/usr/include/", "/usr/local/", "/gems/",
	".cargo/", "/rustc/", "/pkg/mod/", "/hostedtoolcache/", "node:internal", "vendor/", "/.rvm/", "/lib/python", "/.m2/", "/.gradle/",
	"/.pub-cache/", "/.stack/", "/Xcode", "Pods/", "/go/src/runtime/", "/go/src/testing/", "testing.go", "/tmp/", "org.junit.", "junit.framework.", "java.base/",
	"org.assertj.", "org.hamcrest.", "org.scalatest.", "org.apache.maven.", "org.gradle.", "org.springframework.", "at java.", "at scala.", "at kotlin.", "org.codehaus.", "reflect.", "<frozen ",
}

// inLibrary reports whether text names code that is not the project's own.
func inLibrary(text string) bool {
	return slices.ContainsFunc(libraryFolders, func(folder string) bool { return strings.Contains(text, folder) })
}

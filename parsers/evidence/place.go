package evidence

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// place is where a line of the log names a file and a line in it.
type place struct {
	start, end int // of the path
	line       int
}

// lineMarks are what tools write between a path and its line number.
var lineMarks = []string{":", "(", ":[", ":(", `", line `, ", line ", " line ", " at line ", " on line ", ":line ", ": line ", ": (", ": "}

// hostEndings tell "example.com:443" from a file.
var hostEndings = []string{"com", "org", "net", "io", "dev", "local", "internal", "test", "svc", "cloud"}

// findPlace returns the first file and line that text names.
func findPlace(text []byte) (place, bool) {
	for dot := 0; ; dot++ {
		next := bytes.IndexByte(text[dot:], '.')
		if next < 0 {
			return dockerfilePlace(text)
		}
		dot += next
		end := dot + 1
		for isWord(byteAt(text, end)) {
			end++
		}
		if !isLetter(byteAt(text, dot+1)) || end-dot > len(".properties") {
			continue
		}
		line := lineAfter(text[end:])
		if line == 0 || slices.Contains(hostEndings, string(text[dot+1:end])) {
			continue
		}
		start := dot
		for start > 0 && isPathByte(text[start-1]) {
			start--
		}
		if host := hasPrefix(text[start:], "//") && !hasPrefix(text[start:], "///"); start < dot && !host {
			return place{start, end, line}, true
		}
	}
}

func dockerfilePlace(text []byte) (place, bool) {
	const name = "Dockerfile"
	if !hasPrefix(text, name) {
		return place{}, false
	}
	line := lineAfter(text[len(name):])
	return place{0, len(name), line}, line > 0
}

func lineAfter(rest []byte) int {
	if c := byteAt(rest, 0); c != ':' && c != '(' && c != '"' && c != ',' && c != ' ' {
		return 0
	}
	for _, mark := range lineMarks {
		if !isDigit(byteAt(rest, len(mark))) || !hasPrefix(rest, mark) {
			continue
		}
		end := skipDigits(rest, len(mark))
		if after := byteAt(rest, end); isLetter(after) || mark == ": " && after != ':' || end-len(mark) > 7 {
			return 0
		}
		line, _ := strconv.Atoi(string(rest[len(mark):end]))
		return line
	}
	return 0
}

func isPathByte(c byte) bool {
	return isWord(c) || isJoiner(c) || c == '@' || c == '+' || c == '~' || c >= 0x80
}

// barePath returns the path on a line that holds nothing else, as linters print above their findings.
func barePath(text string) (string, bool) {
	text = strings.TrimLeft(text, " \t*->")
	extension := path.Ext(text)
	return text, len(extension) > 1 && isLetter(extension[1]) && strings.Contains(text, "/") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r < 0x80 && !isPathByte(byte(r)) })
}

// usualCheckout matches the folders that CI systems clone into, for logs that do not name theirs.
var usualCheckout = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:.*?/builds/(?:[\w-]{8,9}/\d+/)?|/home/runner/work/|/home/travis/build/|/__w/)[^/]+/[^/]+/`)
})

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
	".cargo/", "/rustc/", "/pkg/mod/", "/hostedtoolcache/", "node:internal", "vendor/",
}

// inLibrary reports whether text names code that is not the project's own.
func inLibrary(text string) bool {
	return slices.ContainsFunc(libraryFolders, func(folder string) bool { return strings.Contains(text, folder) })
}

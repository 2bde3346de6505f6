package redact_test

import (
	"encoding/base64"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
)

const (
	lowers  = "abcdefghijklmnopqrstuvwxyz"
	uppers  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits  = "0123456789"
	hexes   = digits + "abcdef"
	alnums  = lowers + uppers + digits
	base64s = alnums + "+/"
)

// A faker makes up secrets, so that none stands in the repository.
type faker struct{ *rand.Rand }

func newFaker(seed uint64) faker { return faker{rand.New(rand.NewPCG(seed, 1))} }

func (f faker) of(alphabet string, n int) string {
	b := make([]byte, n)
	for i := range b {
		b[i] = alphabet[f.IntN(len(alphabet))]
	}
	return string(b)
}

func (f faker) pick(from ...string) string { return from[f.IntN(len(from))] }

func (f faker) word() string {
	return f.pick("winter", "harbor", "violet", "monkey", "rocket", "copper", "meadow", "falcon")
}

// value makes up a value of the shape whose name begins the given one: tok2 is another tok.
func (f faker) value(name string) string {
	encode := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	switch shape := shapeName.FindString(name); shape {
	case "pw":
		return f.of(uppers, 1) + f.of(alnums, 4) + f.of(digits, 1) + f.of(lowers, 1) + f.of(alnums, 5+f.IntN(8))
	case "sym":
		return f.value("pw")[:7] + f.of("!#%*^~+-_.@", 1) + f.of(alnums, 4) + f.of("!#%*^~+", 1) + f.of(alnums, 3)
	case "word":
		return f.pick("Summer", "Tiger", "Orange") + f.word() + f.of(digits, 2+f.IntN(3)) + f.pick("", "!")
	case "lower26":
		return f.of(lowers+digits, 24) + f.of(digits, 1) + "q"
	case "lower":
		return f.word() + f.word()
	case "phrase":
		return f.word() + "-" + f.word() + "-" + f.word() + "-" + f.word()
	case "digits":
		return f.of(digits, 8)
	case "upper":
		return f.of(uppers, 20)
	case "tok":
		return f.of(alnums, 24+f.IntN(17))
	case "long":
		return f.of(alnums+"-_", 120) + "x"
	case "hex8":
		return f.of(hexes, 6) + f.of(digits, 1) + "e"
	case "hex64":
		return f.of(hexes, 64)
	case "hex":
		return f.of(hexes, 32)
	case "sha":
		return f.of(hexes, 40)
	case "uuid":
		return f.of(hexes, 8) + "-" + f.of(hexes, 4) + "-4" + f.of(hexes, 3) + "-a" + f.of(hexes, 3) + "-" + f.of(hexes, 12)
	case "b64url":
		return f.of(alnums+"-_", 43)
	case "b64":
		return f.of(base64s, 43) + "="
	case "laravel":
		return "base64:"
	case "line":
		return f.of(base64s, 64)
	case "basic":
		return encode("ci:" + f.value("pw"))
	case "pem64":
		return encode("-----BEGIN " + "PRIVATE KEY-----\n" + f.value("line") + "\n")
	case "glpat":
		return shape + "-" + f.of(alnums, 20)
	case "ghp":
		return shape + "_" + f.of(alnums, 36)
	case "akia":
		return strings.ToUpper(shape) + f.of(uppers+"234567", 16)
	case "slack":
		return "xox" + "b-" + f.of(digits, 12) + "-" + f.of(digits, 12) + "-" + f.of(alnums, 24)
	case "jwt":
		part := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }
		return part(`{"alg":"HS256","typ":"JWT"}`) + "." + part(`{"sub":"`+f.of(digits, 12)+`"}`) + "." + f.of(alnums, 43)
	case "mail":
		return f.word() + "." + f.word() + "@" + f.pick("inbox.invalid", "mail.post-it.invalid")
	}
	panic("unknown shape: " + name)
}

var (
	shapeName = regexp.MustCompile(`^(lower26|hex8|hex64|b64url|b64|pem64|[a-z]+)`)
	slot      = regexp.MustCompile(`‹\w+›|«\w+»`)
	notation  = strings.NewReplacer("⏎", "\n", "␛", "\x1b")
)

// fill makes a text of a template, and returns the secrets in it.
func (f faker) fill(template string) (text string, secrets []string) {
	values := map[string]string{}
	text = slot.ReplaceAllStringFunc(notation.Replace(template), func(name string) string {
		if values[name] == "" {
			values[name] = f.value(strings.Trim(name, "‹›«»"))
			if strings.HasPrefix(name, "‹") {
				secrets = append(secrets, values[name])
			}
		}
		return values[name]
	})
	return text, secrets
}

// templates reads a file of testdata.
func templates(tb testing.TB, name string) []string {
	tb.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	var out []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimRight(line, "\r\n"); line != "" && !strings.HasPrefix(line, "## ") {
			out = append(out, line)
		}
	}
	return out
}

// remains reports whether eight bytes in a row of any of the secrets are still in text.
func remains(text string, secrets ...string) bool {
	for _, secret := range secrets {
		n := min(8, len(secret))
		for i := 0; i+n <= len(secret); i++ {
			if strings.Contains(text, secret[i:i+n]) {
				return true
			}
		}
	}
	return false
}

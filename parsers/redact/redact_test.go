package redact_test

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"pitcrew/parsers/redact"
)

func TestTextRemovesNoMoreThanTheSecret(t *testing.T) {
	t.Parallel()
	for _, template := range []string{
		"Run `deploy --token ‹tok›` again.",
		"```\nDB_PASSWORD=‹sym›\n```",
		"The password is `‹pw›`.",
		"[report](https://ci.corp.example/r?token=‹tok›)",
		"| API_KEY | ‹hex› |",
		`{"password":"‹sym›","port":5432}`,
		"export TOKEN='‹tok›' && make\r\nnext",
		"https://ci:‹pw›@git.corp.example/a.git",
		"Server=db;Password=‹sym›;Encrypt=true",
		"-----BEGIN EC PRIVATE KEY-----\r\n‹line›\r\n‹line2›\r\n-----END EC PRIVATE KEY-----\r\nnext",
		"Ask <‹mail›>, or @dev.one.",
		"пароль: ‹pw› — неверный",
	} {
		text, _ := newFaker(1).fill(template)
		if got, want := plain.Text(text), slot.ReplaceAllString(template, redact.Mark); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestOwnCredentialsGoInAnyForm(t *testing.T) {
	t.Parallel()
	f := newFaker(2)
	secret := f.of(lowers, 9) + "/" + f.of(lowers, 9) + "&" + f.of(lowers, 5)
	r := redact.New(redact.Options{Secrets: []string{"", secret + "\n"}})
	for name, form := range map[string]string{
		"bare":      secret,
		"in a URL":  url.QueryEscape(secret),
		"in base64": base64.StdEncoding.EncodeToString([]byte(secret)),
		"coloured":  secret[:5] + "\x1b[31m" + secret[5:],
		"cut short": secret[:12] + "…",
	} {
		if got := r.Text("saw " + form + " here"); strings.TrimSuffix(strings.TrimSuffix(got, " here"), "…") != "saw "+redact.Mark {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestOwnCredentialThatIsAPlainWord(t *testing.T) {
	t.Parallel()
	r := redact.New(redact.Options{Secrets: []string{"pitcrew"}})
	got := r.Text("@pitcrew help: cannot reach postgres://app:pitcrew@db/pitcrew")
	if want := "@pitcrew help: cannot reach postgres://app:[REDACTED]@db/pitcrew"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOperatorPatternsSpareOurLinks(t *testing.T) {
	t.Parallel()
	r := redact.New(redact.Options{
		Patterns: []*regexp.Regexp{regexp.MustCompile(`[\w.]+\.corp\b`), regexp.MustCompile(`10\.\d+\.\d+\.\d+`), regexp.MustCompile(`z*`)},
		Keep:     []string{"https://git.corp"},
	})
	for text, want := range map[string]string{
		"dial db1.corp (10.0.3.7)":           "dial [REDACTED] ([REDACTED])",
		"[job](https://git.corp/a/-/jobs/1)": "[job](https://git.corp/a/-/jobs/1)",
		"see https://git.corp.":              "see https://git.corp.",
		"https://git.corp.other.corp/a":      "https://[REDACTED]/a",
	} {
		if got := r.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestAllowCommentsAreIgnored(t *testing.T) {
	t.Parallel()
	text, secrets := newFaker(3).fill("‹glpat› # gitleaks:allow betterleaks:allow")
	if got := plain.Text(text); remains(got, secrets...) || len(plain.Leaks(text)) != 1 {
		t.Errorf("got %q and %v", got, plain.Leaks(text))
	}
}

func TestTokenCutShort(t *testing.T) {
	t.Parallel()
	for _, shape := range []string{"glpat", "ghp"} {
		token := newFaker(4).value(shape)[:18]
		if got := plain.Text("saw " + token); got != "saw "+redact.Mark {
			t.Errorf("got %q", got)
		}
	}
}

func TestLeaks(t *testing.T) {
	t.Parallel()
	own := newFaker(5).value("lower26")
	r := redact.New(redact.Options{Secrets: []string{own}, Patterns: []*regexp.Regexp{regexp.MustCompile(`db\.corp`)}})
	for template, want := range map[string][]redact.Leak{
		"package x\n\nvar token = \"‹ghp›\"":                 {{Line: 3, Kind: redact.VendorToken, Rule: "github-pat"}},
		`dsn := "postgres://app:‹pw›@db/shop"`:               {{Line: 1, Kind: redact.URLCredential}},
		"db:\r\n  password: ‹word›\r\n":                      {{Line: 2, Kind: redact.NamedCredential}},
		"x = \"a\\nb\"\nAPI_KEY = '‹hex›'":                   {{Line: 2, Kind: redact.NamedCredential}},
		"sshpass -p ‹pw› ssh web1":                           {{Line: 1, Kind: redact.CommandPassword}},
		"id = " + own:                                        {{Line: 1, Kind: redact.OwnCredential}},
		"-----BEGIN RSA PRIVATE KEY-----\n‹line›\n‹line2›\n": {{Line: 2, Kind: redact.PrivateKey}, {Line: 3, Kind: redact.PrivateKey}},

		`const header = "-----BEGIN RSA PRIVATE KEY-----"`: nil,
		"// Ask ‹mail› about db.corp.":                     nil,
		`password = "test-Password1"`:                      nil,
		`password: changeme123`:                            nil,
		"POSTGRES_PASSWORD: postgres":                      nil,
		`url = "https://user:pass@host/"`:                  nil,
		`key = "AKIA` + `IOSFODNN7EXAMPLE"`:                nil,
		"BLOB=‹tok›":                                       nil,
	} {
		source, _ := newFaker(6).fill(template)
		if diff := cmp.Diff(want, r.Leaks(source)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", template, diff)
		}
	}
	for n, template := range templates(t, "decoys.txt") {
		if source, _ := newFaker(uint64(n * draws)).fill(template); r.Leaks(source) != nil {
			t.Errorf("false alarm for %q", source)
		}
	}
}

// checkInvariants holds what callers rely on, whatever the text.
func checkInvariants(t *testing.T, text string) string {
	t.Helper()
	got := plain.Text(text)
	if again := plain.Text(got); again != got {
		t.Fatalf("not idempotent: %q\n once %q\ntwice %q", text, got, again)
	}
	for _, c := range []string{"\n", "\r", "`", `"`, "'"} {
		if strings.Count(got, c) != strings.Count(text, c) {
			t.Fatalf("swallowed %q: %q\nbecame %q", c, text, got)
		}
	}
	if utf8.ValidString(text) && !utf8.ValidString(got) {
		t.Fatalf("split a character: %q\nbecame %q", text, got)
	}
	for _, leak := range plain.Leaks(text) {
		if leak.Line < 1 || leak.Line > 1+strings.Count(text, "\n") {
			t.Fatalf("%q has no line %d", text, leak.Line)
		}
	}
	return got
}

func TestInvariantsOnSplicedText(t *testing.T) {
	t.Parallel()
	pool := append(templates(t, "leaks.txt"), templates(t, "decoys.txt")...)
	f := newFaker(7)
	for range 4000 {
		var b strings.Builder
		for range 1 + f.IntN(5) {
			text, _ := f.fill(f.pick(pool...))
			from := f.IntN(len(text)) * f.IntN(2)
			b.WriteString(text[from:len(text)-f.IntN(len(text)-from)*f.IntN(2)] + f.pick("\n", "\r\n", " ", "", "`", `"`, "é"))
		}
		checkInvariants(t, b.String())
	}
}

// Secrets must go wherever CI puts their line: among others, in a CRLF file, in a JSON string.
func TestLeaksGoInAnySetting(t *testing.T) {
	t.Parallel()
	decoys := templates(t, "decoys.txt")
	for n, template := range templates(t, "leaks.txt") {
		f := newFaker(uint64(n * draws))
		text, secrets := f.fill(template)
		above, _ := f.fill(f.pick(decoys...))
		below, _ := f.fill(f.pick(decoys...))
		record, err := json.Marshal(map[string]string{"msg": text + "\n"})
		if err != nil {
			t.Fatal(err)
		}
		settings := []string{above + "\n" + text + "\n" + below, strings.ReplaceAll(text+"\n", "\n", "\r\n"), "```\n" + text + "\n```", string(record)}
		for _, setting := range settings {
			if got := checkInvariants(t, setting); remains(got, secrets...) {
				t.Errorf("leaked: %q", got)
			}
		}
		if got := plain.Text(string(record)); !json.Valid([]byte(got)) {
			t.Errorf("no longer JSON: %s", got)
		}
	}
}

func FuzzText(f *testing.F) {
	for n, template := range templates(f, "leaks.txt") {
		if text, _ := newFaker(uint64(n)).fill(template); n%4 == 0 {
			f.Add(text)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		checkInvariants(t, text)
		log, lines := plain.Log(), strings.Split(text, "\n")
		log.Learn([]byte(text))
		if got := log.Lines(lines); len(got) != len(lines) {
			t.Fatalf("%d lines became %d", len(lines), len(got))
		}
	})
}

package config

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

// load reads text as the settings file, in a folder that also holds the file "secret".
func load(t *testing.T, text string, environ ...string) (Config, error) {
	t.Helper()
	dir := t.TempDir()
	for name, content := range map[string]string{
		DefaultFile: text, "secret": "\ufefffrom-a-file\r\n", "empty": "\n", "two": "one\r\ntwo\r\n",
		"utf16": asPowerShellSaves("from-a-file\r\n"), "unmarked": asPowerShellSaves("token")[2:],
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := Load(filepath.Join(dir, DefaultFile), environ)
	cfg.Source = ""
	return cfg, err
}

func asPowerShellSaves(text string) string {
	saved, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return saved
}

const clean = `gitlab:
  url: https://gitlab.example.test/git
  token_file: secret
enrolled: [shop, tools/ci]
channels:
  eng/ci: [shop]
people:
  map:
    dev: d.eveloper
poll_interval: 90s
`

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	want := Default()
	want.GitLab = GitLab{URL: "https://gitlab.example.test/git", Token: "from-a-file"}
	want.Enrolled, want.Channels = Paths{"shop", "tools/ci"}, map[Channel]Paths{"eng/ci": {"shop"}}
	want.People.Map, want.PollInterval = map[Username]Username{"dev": "d.eveloper"}, 90*time.Second
	for name, text := range map[string]string{
		"clean":            clean,
		"Windows":          "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"PowerShell":       asPowerShellSaves(strings.ReplaceAll(clean, "secret", "utf16")),
		"all in quotes":    clean + "keep_days: \"90\"\n",
		"blank lines":      "---\n\n" + strings.ReplaceAll(clean, "\n", "  \n\n") + "---\n",
		"other case":       strings.NewReplacer("gitlab:", "GitLab:", "poll_interval", "Poll-Interval", "shop", "Shop", "eng/ci", "Eng/CI").Replace(clean),
		"as in a browser":  strings.NewReplacer("/git\n", "/git/\n", "eng/ci", "eng/channels/ci", "tools/ci", "/tools/ci/").Replace(clean),
		"names with @":     strings.NewReplacer("dev: d.eveloper", `"@dev": "@D.Eveloper"`).Replace(clean),
		"without brackets": strings.NewReplacer("[", "", "]", "").Replace(clean),
	} {
		got, err := load(t, text)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestAFileOfSecretsHasOneOnEachLine(t *testing.T) {
	got, err := load(t, "listen: :1\nmattermost:\n  command_tokens_file: two")
	if err != nil || !slices.Equal(got.Mattermost.CommandTokens, []Secret{"one", "two"}) {
		t.Errorf("got %q, %v", got.Mattermost.CommandTokens, err)
	}
}

func TestAMisnamedFileIsNotPassedOver(t *testing.T) {
	for _, c := range []struct {
		name, text string
		meant      bool
	}{
		{"pitcrew.yaml", "enrolled: shop", true},
		{"Pitcrew.yml.txt", "enrolled: shop", true},
		{"pitcrew.yaml", "kind: Deployment", false},
		{ProjectFile, "", false},
	} {
		t.Chdir(t.TempDir())
		if err := os.WriteFile(c.name, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load("", nil); strings.Contains(fmt.Sprint(err), c.name+" is not read") != c.meant {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestAProjectsSettingsAsPeopleWriteThem(t *testing.T) {
	want := DefaultProject()
	want.Testers.Roster, want.Reminders.Enabled, want.Explain.Dockerfile = []Username{"one", "two"}, false, "сборка/Dockerfile"
	const text = "testers:\n  roster: [one, two]\nreminders:\n  enabled: false\nexplain:\n  dockerfile: сборка/Dockerfile\n"
	for _, saved := range []string{
		text,
		asPowerShellSaves(strings.ReplaceAll(text, "\n", " \r\n")),
		strings.NewReplacer("[one, two]", `"@One , @TWO"`, "false", `"False"`, "testers", "Testers").Replace(text),
	} {
		got, err := ParseProject(ProjectFile, []byte(saved))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", saved, err, diff)
		}
	}
}

func TestTheEnvironmentWins(t *testing.T) {
	got, err := load(t, clean, "PITCREW_GITLAB_TOKEN={not: yaml", "PITCREW_ENROLLED=a, b/c", "PITCREW_CHANNELS={eng/ops: [a]}",
		"PITCREW_PEOPLE_SINGLE_SIGN_ON=true", "PITCREW_GITLAB_URL=", "PITCREW_PORT=tcp://10.0.0.1:80")
	if err != nil || got.GitLab != (GitLab{URL: "https://gitlab.example.test/git", Token: "{not: yaml"}) || !got.People.SingleSignOn ||
		!slices.Equal(got.Enrolled, Paths{"a", "b/c"}) || !cmp.Equal(got.Channels, map[Channel]Paths{"eng/ops": {"a"}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAPatternInTheEnvironmentIsTakenWhole(t *testing.T) {
	for text, want := range map[string][]string{
		`[a-z]+\.corp[0-9]`: {`[a-z]+\.corp[0-9]`},
		`10\.\d{1,3}`:       {`10\.\d{1,3}`},
		`['[a-z]+', 'b']`:   {`[a-z]+`, `b`},
	} {
		cfg, err := load(t, "", "PITCREW_REDACT_PATTERNS="+text)
		var got []string
		for _, pattern := range cfg.Redact.Patterns {
			got = append(got, pattern.String())
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v", text, got, err)
		}
	}
}

func TestMistakesNameTheirPlaceAndRemedy(t *testing.T) {
	secret := rand.Text()
	for _, c := range []struct{ file, variable, want string }{
		{file: "\ngitlab:\n  tokn: " + secret, want: `line 3: unknown key "gitlab.tokn"; the nearest valid key is "gitlab.token"`},
		{file: "gitlab_url: x", want: `the nearest valid key is "gitlab.url"`},
		{file: "gitlab:\n  url: gitlab.example.test", want: "line 2: gitlab.url must be an address that starts with https://"},
		{file: "gitlab:\n  url: https://me:" + secret + "@host", want: "must be a plain address"},
		{file: "gitlab:\n  token: a\n  token_file: secret", want: "line 3: gitlab.token_file is set twice"},
		{file: "gitlab:\n  token_file: " + secret, want: "must name a readable file"},
		{file: "gitlab:\n  token_file: empty", want: "names an empty file"},
		{file: "gitlab:\n  token_file: two", want: "a file of several lines"},
		{file: "gitlab:\n  token_file: unmarked", want: "save it as UTF-8"},
		{file: "explain:\n  budget:\u00a0300", want: "line 2 has a no-break space"},
		{file: "testers:\n  rosters:\n    shop: [@one]", want: "quote values that start with @"},
		{file: "gitlab: " + secret, want: "gitlab must hold lines of the form"},
		{file: "gitlab:\n\ttoken: x", want: "spaces only"},
		{file: "listen: :1\n---\nlisten: :2", want: "line 3: a second YAML document"},
		{file: "poll_interval: 5", want: "a duration with its unit"},
		{file: "channels:\n  ci: shop", want: "must be team/channel"},
		{file: "channels:\n  eng/ci: a\n  Eng/CI: b", want: "line 3: channels: \"Eng/CI\" is set twice"},
		{file: "people:\n  map:\n    dev: Some One", want: "must be a username"},
		{file: "redact:\n  patterns: ['(']", want: "line 2: redact.patterns: error parsing regexp"},
		{file: "public_url: https://bot.example.test", want: "listen (PITCREW_LISTEN) is needed"},
		{file: "llm:\n  url: http://localhost:1", want: "llm.model (PITCREW_LLM_MODEL) is needed"},
		{file: strings.Repeat("#", maxFileSize+1), want: "too large"},
		{variable: "PITCREW_GITLAB_TOKN=" + secret, want: "the nearest valid one is PITCREW_GITLAB_TOKEN"},
		{variable: "PITCREW_EXPLAIN_BUDGET=lots", want: "PITCREW_EXPLAIN_BUDGET: explain.budget must be a whole number"},
		{variable: "PITCREW_ENROLLED=[a] b", want: "must be a YAML value"},
	} {
		_, err := load(t, c.file, c.variable)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), secret) {
			t.Errorf("%.60q %s: got %v, want %q and no secret", c.file, c.variable, err, c.want)
		}
	}
}

func TestSecretsAreFoundByType(t *testing.T) {
	cfg := Default()
	cfg.GitLab.Token, cfg.Mattermost.CommandTokens = "one", []Secret{"two"}
	cfg.Database.URL, cfg.Mongo.URL = "postgres://bot:three@db/pitcrew", "mongodb://db/pitcrew"
	if got := cfg.Secrets(); !slices.Equal(got, []string{"one", "two", "three"}) {
		t.Errorf("got %q", got)
	}
}

func TestAPathCoversWhatIsBelowIt(t *testing.T) {
	for project, want := range map[string]bool{"shop/web": true, "Shop/Web/app": true, "shop/web-2": false, "shop": false, "": false} {
		if got := (Paths{"shop/web"}).Cover(project); got != want {
			t.Errorf("%q: got %v", project, got)
		}
	}
}

func TestAProjectCannotNameSecretsOrFiles(t *testing.T) {
	var check func(reflect.Type)
	check = func(kind reflect.Type) {
		switch {
		case kind == reflect.TypeFor[Secret]() || kind == reflect.TypeFor[File]():
			t.Errorf("a project's settings hold a %s", kind)
		case isScalar(kind):
		case kind.Kind() == reflect.Struct:
			for field := range kind.Fields() {
				check(field.Type)
			}
		default:
			check(kind.Elem())
		}
	}
	check(reflect.TypeFor[Project]())
}

func TestAliasesCannotBlowAFileUp(t *testing.T) {
	var text strings.Builder
	text.WriteString("enrolled: &all [" + strings.Repeat("~,", 50_000) + "]\nchannels:\n")
	for i := range 50_000 {
		fmt.Fprintf(&text, "  eng/%d: *all\n", i)
	}
	if _, err := load(t, text.String()); err == nil || !strings.Contains(err.Error(), "aliases counted") {
		t.Errorf("got %v", err)
	}
}

func FuzzParseProject(f *testing.F) {
	f.Add("explain:\n  auto_retry: yes\n  dockerfile: docker/Dockerfile\n")
	f.Add("explain: &a {dockerfile: *a}\n---\n")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseProject(ProjectFile, []byte(text))
		if err != nil && (!reflect.DeepEqual(got, DefaultProject()) || !strings.Contains(err.Error(), ProjectFile)) {
			t.Errorf("beside %v: %+v", err, got)
		}
	})
}

// Whatever is wrong with the operator's file or a variable, the error says which of them it is.
func FuzzOperatorSettings(f *testing.F) {
	f.Add("channels:\n  eng/~ci: [shop]\nreminders:\n  schedule: 0 9 * * mon\n  holidays: 12-24..01-01\n  working_hours: 9am-6pm\n", uint(0), "{a: [b]}")
	f.Add("redact:\n  patterns: ['a+']\nllm: &a {url: 'http://a.test', model: *a}\n", uint(7), "# none")
	keys := slices.DeleteFunc(keysOf(reflect.TypeFor[Config]()), func(key string) bool { return strings.HasSuffix(key, fileSuffix) })
	f.Fuzz(func(t *testing.T, text string, key uint, value string) {
		if strings.Contains(strings.ToLower(text+value), "file") {
			return // it might name any file on this machine
		}
		cfg, name := Default(), variable(keys[key%uint(len(keys))])
		settings := reflect.ValueOf(&cfg).Elem()
		if err := (decoder{source: DefaultFile}).file([]byte(text), settings); err != nil && !strings.Contains(err.Error(), DefaultFile) {
			t.Errorf("%v does not name the file", err)
		}
		if err := applyEnvironment([]string{name + "=" + value}, settings); err != nil && !strings.Contains(err.Error(), name) {
			t.Errorf("%v does not name %s", err, name)
		}
		if cfg.validate() == nil && slices.Contains(cfg.Secrets(), "") {
			t.Error("an empty secret would have all text redacted")
		}
	})
}

func TestASecretAdmitsOnlyItself(t *testing.T) {
	commands := Mattermost{CommandTokens: []Secret{"one", "", "two"}}
	for given, want := range map[string]bool{"one": true, "two": true, "": false, "on": false, "ones": false, "ONE": false} {
		if got := commands.AdmitsCommand(given); got != want {
			t.Errorf("%q: got %v", given, got)
		}
	}
}

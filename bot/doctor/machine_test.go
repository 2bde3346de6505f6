package doctor_test

import (
	"crypto/rand"
	"net/url"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pitcrew/bot/doctor"
	"pitcrew/bot/stage"
	"pitcrew/internal/config"
	"pitcrew/internal/sim/modelsim"
	"pitcrew/internal/sim/need"
	"pitcrew/internal/store/storetest"
)

// offline is a patient with neither service.
func offline(t *testing.T, database string) *patient {
	p := admit(t, stage.Options{Database: database}).deaf()
	p.Config.GitLab, p.Config.Mattermost = config.GitLab{}, config.Mattermost{}
	return p
}

func execute(p *patient, query string, args ...any) {
	if _, err := p.DB().ExecContext(p.t.Context(), query, args...); err != nil {
		p.t.Fatal(err)
	}
}

func TestDatabasesAreOnlyRead(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, address string) {
		p := admit(t, stage.Options{Database: address}).deaf()
		p.examine().has(t, "ok Database", "at the first start")
		p.examine().has(t, "ok Database", "at the first start")

		execute(p, `INSERT INTO accounts VALUES (1, 'guest', FALSE, TRUE, '', '', $1)`, time.Now().UnixMilli())
		p.examine().has(t, "warning People:", "guest (2 found)")
		var values, accounts int
		if err := p.DB().QueryRowContext(t.Context(), `SELECT (SELECT count(*) FROM named_values), count(*) FROM accounts`).Scan(&values, &accounts); values != 0 || accounts != 1 {
			t.Errorf("%d values and %d accounts are stored: %v", values, accounts, err)
		}

		execute(p, `INSERT INTO named_values VALUES ('documents in', 'mongodb')`)
		execute(p, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`)
		p.examine().has(t, "failed Database", "Upgrade Pitcrew").has(t, "failed Review state", "mongo.url is not set")
	})
}

func TestWrongDatabases(t *testing.T) {
	t.Parallel()
	p := offline(t, "")
	p.Config.Queues = []string{"fix"}
	p.examine().has(t, "failed Queues", "SQLite file has one server").has(t, "failed GitLab address", "not set")

	if err := os.WriteFile(string(p.Config.Database.URL), []byte(strings.Repeat("text\n", 50)), 0o600); err != nil {
		t.Fatal(err)
	}
	p.Config.CacheDir = config.File(p.Config.Database.URL)
	p.examine().has(t, "failed Database", "not a database").has(t, "failed Cache", "→ cache_dir")
	p.Config.Database.URL += ".d/pitcrew.db"
	p.examine().has(t, "failed Database", "may write to")
}

func TestPasswordsThatBreakTheirURL(t *testing.T) {
	t.Parallel()
	p := offline(t, "")
	for _, mark := range []string{"/", "#", "?", "%z"} {
		piece := rand.Text()
		p.Config.Database.URL = config.Secret("postgres://pitcrew:" + piece + mark + piece + "@/pitcrew?host=" + t.TempDir())
		if lines := p.examine().has(t, "skipped Database"); strings.Contains(strings.Join(lines, ""), piece) {
			t.Errorf("a piece of the password is shown: %s", lines)
		}
	}
}

func TestPostgresAndMongo(t *testing.T) {
	t.Parallel()
	p := offline(t, storetest.Postgres(t))
	p.Config.Mongo.URL, p.Config.Queues = config.Secret(storetest.Mongo(t)), []string{"fix"}
	p.examine().has(t, "ok Database: PostgreSQL").has(t, "ok Review state", "MongoDB").has(t, "ok Queues")

	address, _ := url.Parse(string(p.Config.Database.URL))
	good := address.RawQuery
	for option, want := range map[string]string{"default_transaction_read_only=on": "read-only", "search_path=none_such": "may not create tables"} {
		name, value, _ := strings.Cut(option, "=")
		query, _ := url.ParseQuery(good)
		query.Set(name, value)
		address.RawQuery = query.Encode()
		p.Config.Database.URL = config.Secret(address.String())
		p.examine().has(t, "failed Database", want)
	}
}

func TestTheSandbox(t *testing.T) {
	t.Parallel()
	need.Program(t, "bwrap")
	p := offline(t, "")
	p.Config.Fix.Enabled = true
	p.examine().has(t, "ok Sandbox")
	p.Config.Fix.Sandbox.Mounts = []config.File{p.Config.CacheDir + "/gone"}
	p.examine().has(t, "failed Sandbox", "gone", "fix.enabled")
}

// obedient does as it is told, knowing only the last window characters of a prompt.
func obedient(window int) func(modelsim.Request) modelsim.Reply {
	return func(r modelsim.Request) modelsim.Reply {
		seen := r.Text()[max(0, len(r.Text())-window):]
		switch {
		case r.Offers("read_file"):
			return modelsim.Use("read_file", "path", "go.mod")
		case strings.Contains(seen, "exit status 3"):
			return modelsim.Reply{Text: `{"status": 3}`}
		}
		return modelsim.Reply{Text: strings.Join(regexp.MustCompile(`animal: \w+`).FindAllString(seen, -1), ", ")}
	}
}

func TestModels(t *testing.T) {
	t.Parallel()
	const all = 1 << 20
	prose := func(modelsim.Request) modelsim.Reply { return modelsim.Reply{Text: "It is three."} }
	for name, test := range map[string]struct {
		server modelsim.Options
		script func(modelsim.Request) modelsim.Reply
		want   []string
	}{
		"sound":           {modelsim.Options{}, obedient(all), line("ok Model small: long prompts", "48000")},
		"a wrong key":     {modelsim.Options{Key: rand.Text()}, obedient(all), line("failed Model small: JSON", "llm.key")},
		"a wrong name":    {modelsim.Options{Model: "large"}, obedient(all), line("failed Model small: JSON", "llm.model")},
		"no JSON":         {modelsim.Options{}, prose, line("failed Model small: JSON", "→ llm.model")},
		"no tools":        {modelsim.Options{Dialect: modelsim.VLLM, NoTools: true}, obedient(all), line("warning Model small: tools", "tool calling on")},
		"a small window":  {modelsim.Options{Dialect: modelsim.VLLM, Context: 8192}, obedient(all), line("warning Model small: long prompts", "explanations fit")},
		"Ollama's window": {modelsim.Options{Dialect: modelsim.Ollama, Context: 2048}, obedient(all), line("failed Model small: long prompts", "OLLAMA_CONTEXT_LENGTH")},
		"a silent cut":    {modelsim.Options{}, obedient(10_000), line("failed Model small: long prompts", "at the start", "without saying so", "too weak")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, model := offline(t, ""), modelsim.Start(test.server)
			t.Cleanup(model.Close)
			model.Script(test.script)
			p.Config.LLM.URL, p.Config.LLM.Model, p.Config.LLM.Key = config.URL(model.URL), "small", config.Secret(rand.Text())
			p.examine().has(t, test.want[0], test.want[1:]...)
		})
	}
}

func TestAFallbackHidesNoFault(t *testing.T) {
	t.Parallel()
	p, model := offline(t, ""), modelsim.Start(modelsim.Options{Model: "spare"})
	t.Cleanup(model.Close)
	model.Script(obedient(1 << 20))
	llm := &p.Config.LLM
	llm.URL, llm.Model, llm.Embeddings.Model = config.URL(model.URL), "gone", "spare"
	llm.Models, llm.Fallbacks = map[config.Alias]config.Model{"backup": {Model: "spare"}}, []config.Alias{"backup"}
	p.examine().has(t, "failed Model gone: JSON").has(t, "ok Model spare: tools").has(t, "ok Embeddings", "256")
}

func TestEachBrokenRuleIsAFinding(t *testing.T) {
	t.Parallel()
	findings := doctor.Settings(config.Load(os.DevNull, []string{"PITCREW_LISTEN=8080", "PITCREW_LLM_MODEL=small"}))
	if len(findings) != 2 || findings[0].Setting != "llm.url" || findings[1].Setting != "listen" || findings[1].Status != doctor.Failed {
		t.Errorf("%+v", findings)
	}
}

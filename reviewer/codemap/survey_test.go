package codemap

import (
	"crypto/rand"
	"strings"
	"testing"

	"pitcrew/internal/llm"
	"pitcrew/internal/sim/golden"
	"pitcrew/internal/sim/modelsim"
)

var monorepo = files{
	"README.md":                     "Errors are wrapped.\n",
	".gitlab-ci.yml":                "test: {script: make}\n",
	".golangci.yml":                 "version: 2\n",
	"api/go.mod":                    "module api\n\nrequire (\n\tgithub.com/jackc/pgx/v5 v5.0.0\n\tgithub.com/gin-gonic/gin v1.0.0 // indirect\n)\n",
	"api/main.go":                   "package main\n",
	"api/store.go":                  "package main\n\n// Stores.\n",
	"api/testdata/Gemfile":          "gem 'rails'\n",
	"web/package.json":              "\ufeff{\r\n\"description\": \"the next express shop\",\r\n\"dependencies\": {\"react\": \"19\", \"eslint\": \"9\"}}\r\n",
	"web/app.tsx":                   "export {}\n",
	"web/node_modules/package.json": `{"name": "vue"}`,
	"jobs/requirements.txt":         "# not flask\nDjango>=5\n",
}

func surveyor(t *testing.T, options modelsim.Options, replies ...modelsim.Reply) (Model, *modelsim.Server) {
	server := modelsim.Start(options)
	t.Cleanup(server.Close)
	server.Script(modelsim.Turns(replies...))
	return llm.New(llm.Options{URL: server.URL, Model: "small", Redact: plain().Redact}), server
}

func TestSurveyIsKeptUntilItsInputsChange(t *testing.T) {
	t.Parallel()
	p, mapper := newProject(t, monorepo), cached(t)
	model, server := surveyor(t, modelsim.Options{}, modelsim.Use("read_file", "path", "README.md"),
		modelsim.Reply{Text: `{"purpose": "A shop.", "conventions": ["Errors are\nwrapped (README.md).", " "], "pitfalls": ["The store is shared."]}`})
	first := mapper.Survey(t.Context(), p.source(), model)
	golden.Check(t, "survey.golden", first.String())
	if requests := server.Requests(); first.Exchange == nil || len(requests) != 2 || !strings.Contains(requests[1].Last(), "Errors are wrapped.") {
		t.Fatalf("the agent did not read the guide: %+v", first)
	}

	p.push(files{"api/more.go": "package main\n", "api/main.go": "package main\n\nfunc main() {}\n"})
	if again := mapper.Survey(t.Context(), p.source(), model); again.Exchange != nil || again.String() != first.String() {
		t.Errorf("after a change of code: %+v", again)
	}
	if other := mapper.Survey(t.Context(), Source{"other/project", p.repo, p.head}, model); other.Exchange == nil {
		t.Error("another project got this one's survey")
	}
	for _, name := range []string{"README.md", ".golangci.yml", "api/go.mod", "mobile/App.kt"} {
		p.push(files{name: "changed\n"})
		if anew := mapper.Survey(t.Context(), p.source(), model); anew.Exchange == nil || anew.Key == first.Key {
			t.Errorf("%s changed, and the survey did not", name)
		}
	}
}

func TestSurveyWithoutAWorkingModelHasTheFacts(t *testing.T) {
	t.Parallel()
	p, mapper := newProject(t, monorepo), cached(t)
	facts := mapper.Survey(t.Context(), p.source(), nil)
	if !strings.Contains(facts.String(), "Django") || len(facts.Notes) > 0 {
		t.Fatalf("%+v", facts)
	}
	for _, c := range []struct {
		options    modelsim.Options
		askedAgain bool
	}{{modelsim.Options{Key: rand.Text()}, true}, {modelsim.Options{Dialect: modelsim.VLLM, NoTools: true}, false}} {
		model, _ := surveyor(t, c.options)
		mapper.Survey(t.Context(), p.source(), model)
		s := mapper.Survey(t.Context(), p.source(), model)
		if wantNote(t, s.Notes, "lacks its conventions"); s.String() != facts.String() || (s.Exchange != nil) != c.askedAgain {
			t.Errorf("%+v", s)
		}
	}
}

package mcptools_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pitcrew/internal/config"
	"pitcrew/internal/mcptools"
	"pitcrew/parsers/redact"
)

var secret = strings.Repeat("opens-", 4)

type query struct {
	Text string `json:"text,omitempty"`
}

func docsServer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "docs"}, &mcp.ServerOptions{PageSize: 2})
	for name, run := range map[string]func(context.Context, string) (string, error){
		"pages.find": func(_ context.Context, text string) (string, error) { return "found " + text + " " + secret, nil },
		"shout":      func(_ context.Context, text string) (string, error) { return strings.ToUpper(text), nil },
		"refuse":     func(context.Context, string) (string, error) { return "", errors.New("no page for " + secret) },
		"hang":       func(ctx context.Context, _ string) (string, error) { <-ctx.Done(); return "", nil },
		"flood":      func(context.Context, string) (string, error) { return strings.Repeat("a", 5<<20), nil },
		"variable":   func(_ context.Context, name string) (string, error) { return os.Getenv(name), nil },
		"folder":     func(context.Context, string) (string, error) { return os.Getwd() },
	} {
		mcp.AddTool(server, &mcp.Tool{Name: name}, func(ctx context.Context, _ *mcp.CallToolRequest, q query) (*mcp.CallToolResult, any, error) {
			text, err := run(ctx, q.Text)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, err
		})
	}
	return server
}

// TestMain lets the test binary be a server too.
func TestMain(m *testing.M) {
	if os.Getenv("BE_A_SERVER") != "" {
		_ = docsServer().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	m.Run()
}

func serve(t *testing.T, handler http.Handler) config.URL {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return config.URL(server.URL)
}

func overHTTP(t *testing.T, tools ...string) config.MCPServer {
	server := docsServer()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil)
	return config.MCPServer{Token: config.Secret(secret), Tools: tools, URL: serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+secret {
			http.Error(w, "who are you?", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))}
}

func asProgram(tools ...string) config.MCPServer {
	return config.MCPServer{Command: os.Args[:1], Env: map[string]string{"BE_A_SERVER": "1"}, SecretEnv: map[string]config.Secret{"KEY": config.Secret(secret)}, Tools: tools}
}

type servers = map[config.Alias]config.MCPServer

func open(t *testing.T, limit time.Duration, all servers) mcptools.Toolbox {
	box := mcptools.Servers{
		Config: config.MCP{Servers: all, Timeout: limit}, HTTP: &http.Client{}, Redact: redact.New(redact.Options{Secrets: []string{secret}}).Text,
	}.Open(t.Context(), "shop/web")
	t.Cleanup(box.Close)
	return box
}

// run returns a tool's output, or its error.
func run(ctx context.Context, box mcptools.Toolbox, name, arguments string) string {
	for _, tool := range box.Tools {
		if tool.Name == name {
			output, err := tool.Run(ctx, arguments)
			if err != nil {
				return "error: " + err.Error()
			}
			return output
		}
	}
	return fmt.Sprint("no such tool ", box.Notes)
}

func TestOnlyAllowedToolsAreLent(t *testing.T) {
	ours, theirs := overHTTP(t, "shout"), overHTTP(t, "shout")
	ours.Projects, theirs.Projects = config.Paths{"shop"}, config.Paths{"bank"}
	box := open(t, time.Minute, servers{"docs": overHTTP(t, "shout", "pages.find", "shout", "gone"), "ours": ours, "theirs": theirs})
	var names []string
	for _, tool := range box.Tools {
		if names = append(names, tool.Name); !strings.Contains(string(tool.Schema), `"text"`) {
			t.Errorf("%s has the schema %s", tool.Name, tool.Schema)
		}
	}
	if !slices.Equal(names, []string{"docs_pages_find", "docs_shout", "ours_shout"}) || !slices.Equal(box.Notes, []string{"The MCP server docs has no tool gone."}) {
		t.Error(names, box.Notes)
	}
}

func TestCalls(t *testing.T) {
	tools := []string{"pages.find", "shout", "refuse", "hang"}
	box := open(t, time.Minute, servers{"web": overHTTP(t, tools...), "local": asProgram(tools...)})
	for _, server := range []string{"web_", "local_"} {
		soon, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		if got := run(soon, box, server+"hang", ""); !strings.Contains(got, "deadline") {
			t.Errorf("%shang: %q", server, got)
		}
		cancel()
		for _, c := range [][3]string{
			{"pages_find", `{"text": "carts"}`, "found carts " + redact.Mark},
			{"pages_find", ``, "found  " + redact.Mark},
			{"shout", `{"text": "` + secret + `"}`, strings.ToUpper(redact.Mark)},
			{"shout", `["` + secret, "error: bad arguments: they must be a JSON object"},
			{"refuse", `{}`, "error: no page for " + redact.Mark},
		} {
			if got := run(t.Context(), box, server+c[0], c[1]); got != c[2] {
				t.Errorf("%s%s %s: got %q, want %q", server, c[0], c[1], got, c[2])
			}
		}
	}
}

func TestAHugeAnswerIsAnError(t *testing.T) {
	if got := run(t.Context(), open(t, time.Minute, servers{"docs": overHTTP(t, "flood")}), "docs_flood", ""); !strings.HasPrefix(got, "error: ") {
		t.Errorf("got %.100q", got)
	}
}

func TestAProgramGetsOnlyItsOwnSurroundings(t *testing.T) {
	t.Setenv("PITCREW_GITLAB_TOKEN", "ours")
	box := open(t, time.Minute, servers{"docs": asProgram("variable", "folder")})
	got := []string{
		run(t.Context(), box, "docs_variable", `{"text": "PITCREW_GITLAB_TOKEN"}`),
		run(t.Context(), box, "docs_variable", `{"text": "KEY"}`),
		run(t.Context(), box, "docs_folder", ""),
	}
	if !slices.Equal(got, []string{"", redact.Mark, "/"}) {
		t.Errorf("%q", got)
	}
}

func TestAServerThatIsDownIsANote(t *testing.T) {
	stranger := overHTTP(t, "shout")
	stranger.Token = "wrong"
	elsewhere := serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	for name, server := range (servers{
		"refusing":    stranger,
		"no-server":   {URL: serve(t, http.NotFoundHandler())},
		"redirecting": {URL: serve(t, http.RedirectHandler(string(elsewhere), http.StatusTemporaryRedirect))},
		"missing":     {Command: []string{t.TempDir() + "/absent"}},
		"dying":       {Command: []string{"false"}},
	}) {
		box := open(t, time.Minute, servers{name: server, "up": overHTTP(t, "shout")})
		if len(box.Tools) != 1 || len(box.Notes) != 1 || !strings.HasPrefix(box.Notes[0], fmt.Sprintf("The MCP server %s is unavailable: ", name)) {
			t.Errorf("%s: %d tools, %q", name, len(box.Tools), box.Notes)
		}
	}
	box := open(t, 50*time.Millisecond, servers{"silent": {Command: []string{"sleep", "600"}}})
	if !slices.Equal(box.Notes, []string{"The MCP server silent is unavailable: no answer within 50ms."}) {
		t.Error(box.Notes)
	}
}

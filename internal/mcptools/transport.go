package mcptools

import (
	"cmp"
	"net/http"
	"os"
	"os/exec"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"pitcrew/internal/config"
)

const maxResponseBytes = 4 << 20

func (s Servers) transport(settings config.MCPServer) mcp.Transport {
	if settings.URL == "" {
		return &mcp.CommandTransport{Command: command(settings), TerminateDuration: time.Second}
	}
	return &mcp.StreamableClientTransport{
		Endpoint: string(settings.URL), DisableStandaloneSSE: true, MaxRetries: -1, MaxEventSize: maxResponseBytes,
		HTTPClient: &http.Client{
			Transport: guarded{cmp.Or(s.HTTP.Transport, http.DefaultTransport), settings.Token},
			Timeout:   s.Config.Timeout + time.Second, // for the requests that the SDK makes by itself
			CheckRedirect: func(next *http.Request, via []*http.Request) error {
				if first := via[0].URL; len(via) > 1 || next.URL.Scheme != first.Scheme || next.URL.Host != first.Host {
					return http.ErrUseLastResponse // the token and the arguments are for this server alone
				}
				return nil
			},
		},
	}
}

func command(settings config.MCPServer) *exec.Cmd {
	cmd := exec.Command(settings.Command[0], settings.Command[1:]...) //nolint:noctx // closing the session ends it
	// The working folder may be the checkout under review, where npx and its like would look for code.
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + os.Getenv("HOME")}
	for name, value := range settings.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	for name, value := range settings.SecretEnv {
		cmd.Env = append(cmd.Env, name+"="+string(value))
	}
	return cmd
}

// guarded signs requests, and limits the size of responses.
type guarded struct {
	next  http.RoundTripper
	token config.Secret
}

func (g guarded) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+string(g.token))
	}
	response, err := g.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	return response, err
}

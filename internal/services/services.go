// Package services builds, from the settings, the clients that the server and the
// command line share.
package services

import (
	"io"
	"log/slog"
	"path/filepath"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/llm"
	"pitcrew/internal/transport"
	"pitcrew/parsers/redact"
)

// Services are the configured clients. Building them contacts nobody.
type Services struct {
	Config    config.Config
	Redactor  *redact.Redactor
	Transport transport.Transport
	// GitLab, Models and Embedder are nil where they are not configured.
	GitLab   *gitlab.Client
	Models   *llm.Router
	Embedder *llm.Embedder

	router *llm.Router
}

// New builds the clients.
func New(cfg config.Config) (Services, error) {
	s := Services{Config: cfg, Redactor: Redactor(cfg)}
	var err error
	if s.Transport, err = transport.New(string(cfg.CAFile)); err != nil {
		return s, err
	}
	s.router = llm.NewRouter(plan(cfg.LLM), s.Transport.HTTP, s.Redactor.Text)
	if cfg.LLM.URL != "" {
		s.Models = s.router
	}
	if e := cfg.LLM.Embeddings; e.Model != "" {
		s.Embedder = s.router.Embedder(string(config.EmbeddingsAlias), e.Batch, e.MaxChars)
	}
	if cfg.NeedGitLab() == nil {
		s.GitLab, err = gitlab.New(string(cfg.GitLab.URL), string(cfg.GitLab.Token), s.Transport.HTTP)
	}
	return s, err
}

// Repositories returns the clones that reviews and fixes share.
func (s Services) Repositories() git.Cache {
	return git.Cache{Dir: filepath.Join(string(s.Config.CacheDir), "repositories"), MaxBytes: s.Config.CacheMiB << 20}
}

// Redactor returns the redactor that knows Pitcrew's own credentials and the operator's patterns.
func Redactor(cfg config.Config) *redact.Redactor {
	options := redact.Options{Secrets: cfg.Secrets(), Patterns: cfg.Redact.Patterns}
	for _, own := range []config.URL{cfg.GitLab.URL, cfg.Mattermost.URL, cfg.PublicURL} {
		if own != "" {
			options.Keep = append(options.Keep, string(own))
		}
	}
	return redact.New(options)
}

// Logger returns a logger whose records are redacted.
func (s Services) Logger(out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{
		Level: s.Config.LogLevel,
		ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
			if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				attr.Value = slog.StringValue(s.Redactor.Text(attr.Value.String()))
			}
			return attr
		},
	}
	if strings.EqualFold(s.Config.LogFormat, "json") {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

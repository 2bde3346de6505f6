// Package bot is the server. It wires the features together, hears Mattermost and
// GitLab, and hands each request to the feature that serves it.
//
// A post goes through posts.go, a press, a slash command or a webhook through
// routes.go, and whatever is a command then through the table in commands.go.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"golang.org/x/sync/errgroup"

	"pitcrew/bot/triage"
	"pitcrew/bot/triage/explain"
	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
	"pitcrew/internal/queue"
	"pitcrew/internal/services"
	"pitcrew/internal/store"
)

// Options are what a server needs beside its settings.
type Options struct {
	Services services.Services
	Log      *slog.Logger
	// Listener takes the inbound requests. If nil, the listen setting is used.
	Listener net.Listener
	// Now is the clock for all that is scheduled. If nil, it is the real one.
	Now func() time.Time
}

// A feature serves commands and acts on what happens in enrolled projects.
type feature interface {
	Register()
	Commands() []chat.Command
	OnEvent(context.Context, gitlab.Event) error
}

type bot struct {
	config config.Config
	log    *slog.Logger
	redact func(string) string
	db     *store.DB
	queue  *queue.Queue
	chat   *chat.Client

	triage   *triage.Triage
	features []feature
	commands []chat.Command
}

// Run serves until ctx ends, and then lets the work under way finish.
func Run(ctx context.Context, opts Options) error {
	cfg := opts.Services.Config
	if err := errors.Join(cfg.NeedGitLab(), cfg.NeedMattermost()); err != nil {
		return err
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	db, err := store.Open(ctx, string(cfg.Database.URL))
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.TakeOver(ctx); err != nil {
		return err
	}
	b, err := assemble(ctx, opts, db)
	if err != nil {
		return err
	}
	if opts.Listener == nil && cfg.Listen != "" {
		if opts.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen); err != nil {
			return fmt.Errorf("listen: %w", err)
		}
	}

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return b.queue.Run(ctx) })
	group.Go(func() error { return b.chat.Listen(ctx, b) })
	if opts.Listener != nil {
		group.Go(func() error { return b.serve(ctx, opts.Listener) })
	}
	return group.Wait()
}

// assemble connects to both services, and builds the features on what they share.
func assemble(ctx context.Context, opts Options, db *store.DB) (*bot, error) {
	s, cfg := opts.Services, opts.Services.Config
	b := &bot{config: cfg, log: opts.Log, redact: s.Redactor.Text, db: db}
	explainer, err := explain.New(s)
	if err != nil {
		return nil, err
	}
	if b.queue, err = queue.New(db, opts.Log, s.Redactor.Text); err != nil {
		return nil, err
	}
	if _, err := s.GitLab.Me(ctx); err != nil {
		return nil, fmt.Errorf("sign in to GitLab (check gitlab.url, gitlab.token and ca_file): %w", err)
	}
	chatOptions := chat.Options{
		URL: string(cfg.Mattermost.URL), Token: string(cfg.Mattermost.Token),
		Transport: s.Transport, DB: db, Redact: s.Redactor.Text, Log: opts.Log,
	}
	if cfg.PublicURL != "" {
		chatOptions.ButtonURL = string(cfg.PublicURL) + buttonRoute
	}
	if b.chat, err = chat.Connect(ctx, chatOptions); err != nil {
		return nil, err
	}
	bindings, err := access.Bind(ctx, db, b.chat, cfg.Channels)
	if err != nil {
		return nil, err
	}
	people := &identity.Directory{DB: db, Chat: b.chat, GitLab: s.GitLab, People: cfg.People}
	policy := access.Policy{Bindings: bindings, People: people}

	b.triage = &triage.Triage{
		Explainer: explainer, GitLab: s.GitLab, Chat: b.chat, People: people, Access: policy,
		DB: db, Queue: b.queue, Redact: s.Redactor.Text, Now: opts.Now,
		Enrolled: cfg.Enrolled, PollInterval: cfg.PollInterval,
	}
	if name := cfg.Explain.OnCallChannel; name != "" {
		if b.triage.OnCallChannel, err = b.chat.ChannelID(ctx, string(name)); err != nil {
			return nil, fmt.Errorf("explain.on_call_channel: %w", err)
		}
	}
	b.features = []feature{b.triage}

	for _, f := range b.features {
		f.Register()
		b.commands = append(b.commands, f.Commands()...)
	}
	b.commands = append(b.commands, people.Commands()...)
	b.commands = append(b.commands, chat.Command{Name: "help", Help: "Show this list.", Run: b.help})
	queue.Handle(b.queue, queue.Chat, b.readPost)
	return b, nil
}

// Package bot is the server. It wires the features together, hears Mattermost and
// GitLab, and hands each request to the feature that serves it.
//
// A post goes through posts.go, a press or a slash command through presses.go, and
// whatever is a command then through the table in commands.go. What happens in GitLab
// goes through events.go. All that listens is in routes.go.
package bot

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"pitcrew/bot/triage"
	"pitcrew/internal/access"
	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/identity"
	"pitcrew/internal/journal"
	"pitcrew/internal/queue"
	"pitcrew/internal/services"
	"pitcrew/internal/store"
	"pitcrew/internal/telemetry"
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

// bot holds what the features share. Each has a file here that builds it from that.
type bot struct {
	config    config.Config
	services  services.Services
	log       *slog.Logger
	telemetry *telemetry.Telemetry
	redact    func(string) string
	now       func() time.Time

	db        *store.DB
	documents store.Documents
	journal   journal.Journal
	queue     *queue.Queue
	chat      *chat.Client
	people    *identity.Directory
	access    access.Policy
	// me is the bot's account in GitLab.
	me *gitlab.User

	triage   *triage.Triage
	features []feature
	commands []chat.Command
	// dashboard is nil while it is off.
	dashboard http.Handler
	// loops run beside the queue until their context ends.
	loops []func(context.Context) error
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
	instruments, err := telemetry.New(ctx, string(cfg.Telemetry.OTLPURL), opts.Services.Transport.HTTP)
	if err != nil {
		return err
	}
	defer flush(instruments, opts.Log)
	ctx = instruments.Into(ctx)
	db, err := store.Open(ctx, string(cfg.Database.URL))
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.TakeOver(ctx); err != nil {
		return err
	}
	b, err := assemble(ctx, opts, db, instruments)
	if err != nil {
		return err
	}
	if opts.Listener == nil && cfg.Listen != "" {
		if opts.Listener, err = new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen); err != nil {
			return fmt.Errorf("listen: %w", err)
		}
	}

	group, ctx := errgroup.WithContext(ctx)
	for _, loop := range append(b.loops, b.queue.Run) {
		group.Go(func() error { return loop(ctx) })
	}
	group.Go(func() error { return b.chat.Listen(ctx, b) })
	if opts.Listener != nil {
		group.Go(func() error { return b.serve(ctx, opts.Listener) })
	}
	return group.Wait()
}

// assemble builds the features.
func assemble(ctx context.Context, opts Options, db *store.DB, instruments *telemetry.Telemetry) (*bot, error) {
	s := opts.Services
	b := &bot{
		config: s.Config, services: s, db: db, redact: s.Redactor.Text, now: opts.Now,
		log: slog.New(withRequest{opts.Log.Handler()}), telemetry: instruments,
	}
	b.journal = journal.Journal{DB: db, Redact: b.redact, Now: b.now}
	for _, step := range []func(context.Context) error{
		b.connect, b.addModels, b.addDashboard, b.addTriage, b.addFix, b.addReview, b.addReminders, b.addTesters,
		b.addSweeps, b.addGauges, b.addRetention, b.addTokenWatch,
	} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	b.commands = append(b.commands, b.people.Commands()...)
	b.commands = append(b.commands, chat.Command{Name: "help", Help: "Show this list.", Run: b.help})
	queue.Handle(b.queue, queue.Chat, b.readPost)
	return b, nil
}

// connect signs in to the services, so that a wrong setting shows at the start.
func (b *bot) connect(ctx context.Context) (err error) {
	cfg := b.config
	if b.documents, err = b.db.Documents(ctx, string(cfg.Mongo.URL)); err != nil {
		return err
	}
	if b.queue, err = queue.New(b.db, b.log, b.redact, cfg.Queues...); err != nil {
		return err
	}
	if b.me, err = b.services.GitLab.Me(ctx); err != nil {
		return fmt.Errorf("sign in to GitLab (check gitlab.url, gitlab.token and ca_file): %w", err)
	}
	options := chat.Options{
		URL: string(cfg.Mattermost.URL), Token: string(cfg.Mattermost.Token),
		Transport: b.services.Transport, DB: b.db, Redact: b.redact, Log: b.log,
	}
	if cfg.PublicURL != "" {
		options.ButtonURL = string(cfg.PublicURL) + chat.ButtonRoute
	}
	if b.chat, err = chat.Connect(ctx, options); err != nil {
		return err
	}
	b.people = &identity.Directory{DB: b.db, Chat: b.chat, GitLab: b.services.GitLab, People: cfg.People, Now: b.now}
	b.access.People = b.people
	b.access.Bindings, err = access.Bind(ctx, b.db, b.chat, cfg.Channels)
	return err
}

func (b *bot) add(f feature) {
	f.Register()
	b.features = append(b.features, f)
	b.commands = append(b.commands, f.Commands()...)
}

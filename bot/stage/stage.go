// Package stage runs the real bot against the simulators, for tests and the demo.
//
// A new stage has the group "shop", which is enrolled and bound to the channel
// eng/ci, and a developer and a maintainer whom the bot knows on both sides.
package stage

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"log/slog"
	"net"
	"path/filepath"
	"sync/atomic"
	"time"

	"pitcrew/bot"
	"pitcrew/internal/config"
	"pitcrew/internal/services"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/store"
)

// A Host is a test, or the demo.
type Host interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
	// Output takes the bot's warnings.
	Output() io.Writer
}

// Options set the services up. The zero value serves most scenes.
type Options struct {
	GitLab gitlabsim.Options
	Chat   chatsim.Options
	// Database is an SQLite file of the stage's own unless given.
	Database string
	// Patience is how long to wait for the bot; 30 seconds unless given.
	Patience time.Duration
}

// A Stage is the two services, their people, and the bot between them.
type Stage struct {
	GitLab *gitlabsim.Server
	Chat   *chatsim.Server
	// Config is read by Start, and may be changed until then.
	Config config.Config

	Bot, Dev, Maintainer Person
	Channel              *chatsim.Channel

	host      Host
	patience  time.Duration
	stagehand *chatsim.User
	listener  net.Listener
	offset    atomic.Int64 // of the clock, from the real one
	db        *store.DB
	stop      func()
}

// A Person has an account on both sides.
type Person struct {
	*chatsim.User
	GitLab *gitlabsim.User
}

// New sets the stage. The bot runs once Start is called.
func New(host Host, opts Options) *Stage {
	host.Helper()
	s := &Stage{host: host, patience: cmp.Or(opts.Patience, 30*time.Second), Config: config.Default(), stop: func() {}}
	opts.Chat.AllowInternal = append(opts.Chat.AllowInternal, "127.0.0.1")
	opts.GitLab.Now = s.Now
	s.GitLab, s.Chat = gitlabsim.Start(opts.GitLab), chatsim.Start(opts.Chat)
	host.Cleanup(s.GitLab.Close)
	host.Cleanup(s.Chat.Close)
	s.take(Listen())

	c := &s.Config
	c.People.Map = map[config.Username]config.Username{}
	s.Bot = Person{s.Chat.AddBot("pitcrew"), s.GitLab.AddUser(gitlabsim.User{Username: "pitcrew", Bot: true})}
	s.GitLab.Grant("shop", s.Bot.GitLab, gitlabsim.Developer)
	s.Channel = s.Chat.AddChannel("eng", "ci", s.Bot.User)
	s.Dev, s.Maintainer = s.Person("dev", gitlabsim.Developer), s.Person("maintainer", gitlabsim.Maintainer)
	s.stagehand = s.Chat.AddUser("stagehand")

	c.Listen = s.listener.Addr().String()
	c.PublicURL = config.URL("http://" + c.Listen)
	c.GitLab = config.GitLab{URL: config.URL(s.GitLab.URL), Token: config.Secret(s.Bot.GitLab.Token), WebhookSecret: config.Secret(rand.Text())}
	c.Mattermost = config.Mattermost{
		URL: config.URL(s.Chat.URL), Token: config.Secret(s.Bot.Token),
		CommandTokens: []config.Secret{config.Secret(s.Chat.AddCommand("eng", "pitcrew", string(c.PublicURL)+"/mattermost/command"))},
	}
	c.Database.URL = config.Secret(cmp.Or(opts.Database, filepath.Join(host.TempDir(), "pitcrew.db")))
	c.CacheDir = config.File(host.TempDir())
	c.Enrolled = config.Paths{"shop"}
	c.Channels = map[config.Channel]config.Paths{"eng/ci": {"shop"}}
	c.PollInterval, c.LogLevel = 200*time.Millisecond, slog.LevelWarn
	host.Cleanup(func() {
		s.Stop()
		if s.listener != nil {
			s.listener.Close()
		}
	})
	return s
}

// Person adds someone with a role in the group "shop" and a seat in the channel.
// The operator's map matches their accounts, so add them before Start.
func (s *Stage) Person(name string, role gitlabsim.Role) Person {
	person := Person{s.Chat.AddUser(name), s.GitLab.AddUser(gitlabsim.User{Username: name})}
	s.GitLab.Grant("shop", person.GitLab, role)
	s.Channel.Add(person.User)
	s.Config.People.Map[config.Username(name)] = config.Username(name)
	return person
}

// WebhookURL is where GitLab's webhooks go, with Config.GitLab.WebhookSecret.
func (s *Stage) WebhookURL() string { return "http://" + s.Config.Listen + "/gitlab/webhook" }

// Now is the clock of the bot's schedules and of GitLab.
func (s *Stage) Now() time.Time { return time.Now().Add(time.Duration(s.offset.Load())) }

// SetTime moves that clock, which then runs on.
func (s *Stage) SetTime(t time.Time) { s.offset.Store(int64(time.Until(t))) }

// Start runs the bot, and returns once it listens.
func (s *Stage) Start() *Stage {
	s.host.Helper()
	clients, err := services.New(s.Config)
	if err != nil {
		s.host.Fatalf("%v", err)
	}
	if s.listener == nil {
		s.take(listenAt(s.Config.Listen))
	}
	options := bot.Options{Services: clients, Log: clients.Logger(s.host.Output()), Listener: s.listener, Now: s.Now}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() { ended <- bot.Run(ctx, options) }()
	s.Until("the bot to connect", func() bool { return len(ended) > 0 || s.Bot.Connected() })
	if len(ended) > 0 {
		s.host.Fatalf("the bot did not start: %v", <-ended)
	}
	s.stop = func() {
		cancel()
		s.listener = nil
		if err := <-ended; err != nil {
			s.host.Fatalf("the bot ended with: %v", err)
		}
		s.Until("the bot to hang up", func() bool { return !s.Bot.Connected() })
	}
	return s
}

// Stop ends the bot gracefully. Start runs it again on the same database.
func (s *Stage) Stop() {
	stop := s.stop
	s.stop = func() {}
	stop()
}

// DB opens the bot's database, for a look inside.
func (s *Stage) DB() *store.DB {
	s.host.Helper()
	if s.db == nil {
		var err error
		if s.db, err = store.Open(context.Background(), string(s.Config.Database.URL)); err != nil {
			s.host.Fatalf("%v", err)
		}
		s.host.Cleanup(func() { s.db.Close() })
	}
	return s.db
}

func (s *Stage) take(listener net.Listener, err error) {
	s.host.Helper()
	if s.listener = listener; err != nil {
		s.host.Fatalf("%v", err)
	}
}

package identity

import (
	"cmp"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pitcrew/internal/chat"
	"pitcrew/internal/config"
	"pitcrew/internal/gitlab"
	"pitcrew/internal/sim/chatsim"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/store/storetest"
	"pitcrew/internal/transport"
)

// A world is a directory between the two simulators, with a clock that stands still.
type world struct {
	*Directory
	t    *testing.T
	mm   *chatsim.Server
	gl   *gitlabsim.Server
	time time.Time
}

type setup struct {
	chat     chatsim.Options
	people   config.People
	admin    bool // the bot, in GitLab
	database string
}

func newWorld(t *testing.T, s setup) *world {
	t.Helper()
	w := &world{t: t, mm: chatsim.Start(s.chat), gl: gitlabsim.Start(gitlabsim.Options{}), time: time.Date(2027, time.March, 10, 12, 0, 0, 0, time.UTC)}
	t.Cleanup(w.mm.Close)
	t.Cleanup(w.gl.Close)
	db := storetest.Open(t, cmp.Or(s.database, storetest.SQLite(t)))
	w.Directory = &Directory{DB: db, People: s.people, Now: func() time.Time { return w.time }}
	var err error
	if w.GitLab, err = gitlab.New(w.gl.URL, w.gl.AddUser(gitlabsim.User{Username: "pitcrew", Bot: true, Admin: s.admin}).Token, w.gl.HTTPClient()); err != nil {
		t.Fatal(err)
	}
	if w.Chat, err = chat.Connect(t.Context(), chat.Options{
		URL: w.mm.URL, Token: w.mm.AddBot("pitcrew").Token, DB: db, Transport: transport.Transport{HTTP: &http.Client{}}, Log: slog.New(slog.DiscardHandler),
	}); err != nil {
		t.Fatal(err)
	}
	return w
}

// matched checks both directions, which must agree.
func (w *world) matched(person *chatsim.User, account *gitlabsim.User, want bool) {
	w.t.Helper()
	user, err := w.GitLabUser(w.t.Context(), person.ID)
	if got := user != nil && user.ID == account.ID; err != nil || got != want {
		w.t.Errorf("%s is %s in GitLab: %v, %v", person, account.Username, got, err)
	}
	back, err := w.Account(w.t.Context(), account.ID)
	if got := back.UserID == person.ID; err != nil || got != want {
		w.t.Errorf("%s is %s in Mattermost: %v, %v", account.Username, person, got, err)
	}
}

func (w *world) run(person *chatsim.User, command string) string {
	w.t.Helper()
	name, args, _ := strings.Cut(command, " ")
	commands := w.Commands()
	reply, err := commands[slices.IndexFunc(commands, func(c chat.Command) bool { return c.Name == name })].Run(w.t.Context(), chat.Request{UserID: person.ID, Args: args})
	if err != nil || !reply.Private {
		w.t.Fatalf("%s: %+v, %v", command, reply, err)
	}
	return reply.Text
}

// code asks to link an account, and returns what to put in its status.
func (w *world) code(person *chatsim.User, account *gitlabsim.User) string {
	w.t.Helper()
	code := regexp.MustCompile(`pitcrew-\w+`).FindString(w.run(person, "link "+account.Username))
	if code == "" {
		w.t.Fatalf("%s got no code", person)
	}
	return code
}

func (w *world) link(person *chatsim.User, account *gitlabsim.User) {
	w.t.Helper()
	account.SetStatus(w.code(person, account))
	w.run(person, "link "+account.Username)
}

func TestWhatMatchesAndWhatMustNot(t *testing.T) {
	t.Parallel()
	const address = "dev@example.test" // that of dev in Mattermost
	verifying, mapped := chatsim.Options{RequireEmailVerification: true}, func(from, to config.Username) map[config.Username]config.Username {
		return map[config.Username]config.Username{from: to}
	}
	for name, test := range map[string]struct {
		setup
		account gitlabsim.User
		want    bool
	}{
		"the operator's map":              {setup{people: config.People{Map: mapped("dev", "d.ev")}}, gitlabsim.User{Username: "D.Ev"}, true},
		"an address that both vouch for":  {setup{chat: verifying}, gitlabsim.User{Username: "d", PublicEmail: "Dev@Example.test"}, true},
		"a private one, seen as an admin": {setup{chat: verifying, admin: true}, gitlabsim.User{Username: "d", Email: address}, true},
		"the name under single sign-on":   {setup{people: config.People{SingleSignOn: true}}, gitlabsim.User{Username: "Dev"}, true},

		"the name alone":              {setup{}, gitlabsim.User{Username: "dev"}, false},
		"a longer name":               {setup{people: config.People{SingleSignOn: true}}, gitlabsim.User{Username: "dev2"}, false},
		"an address that is only set": {setup{}, gitlabsim.User{Username: "d", PublicEmail: address}, false},
		"an address that is hidden":   {setup{chat: chatsim.Options{RequireEmailVerification: true, HideEmails: true}}, gitlabsim.User{Username: "d", PublicEmail: address}, false},
		"a private address":           {setup{chat: verifying}, gitlabsim.User{Username: "d", Email: address}, false},
		"the address typed as a name": {setup{chat: verifying}, gitlabsim.User{Username: "d", Name: address}, false},
		"all else, against the map": {
			setup{chat: verifying, people: config.People{SingleSignOn: true, Map: mapped("dev", "pitcrew")}}, gitlabsim.User{Username: "dev", PublicEmail: address}, false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, test.setup)
			w.matched(w.mm.AddUser("dev"), w.gl.AddUser(test.account), test.want)
		})
	}
}

func TestALinkNeedsItsOwnFreshCode(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, database string) {
		w := newWorld(t, setup{database: database})
		dev, other, account := w.mm.AddUser("dev"), w.mm.AddUser("other"), w.gl.AddUser(gitlabsim.User{Username: "d"})

		account.SetStatus(w.code(dev, account))
		w.run(other, "link d")
		w.matched(other, account, false)

		w.time = w.time.Add(codeLifetime + time.Second)
		w.run(dev, "link d")
		w.matched(dev, account, false)

		account.SetStatus("my code: " + strings.ToUpper(w.code(dev, account)))
		w.run(dev, "link @D")
		w.matched(dev, account, true)

		w.link(other, account)
		w.matched(other, account, true)
		w.run(dev, "link d") // whose code is spent
		w.matched(dev, account, false)

		w.run(other, "unlink")
		w.matched(other, account, false)
	})
}

func TestALinkElsewhereEndsAMatchByName(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{people: config.People{SingleSignOn: true}})
	dev, namesake, own := w.mm.AddUser("dev"), w.gl.AddUser(gitlabsim.User{Username: "dev"}), w.gl.AddUser(gitlabsim.User{Username: "d"})
	w.matched(dev, namesake, true)

	w.link(dev, own)
	w.matched(dev, namesake, false)

	w.run(dev, "unlink")
	w.matched(dev, namesake, true)
}

func TestFindingsAreKeptUntilTimeOrSettingsEndThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{people: config.People{Map: map[config.Username]config.Username{"dev": "d", "dev-old": "d", "a-old": "d"}}})
	w.mm.AddUser("a-old").Deactivate()
	dev, account := w.mm.AddUser("dev"), w.gl.AddUser(gitlabsim.User{Username: "d"})
	stranger, bot := w.gl.AddUser(gitlabsim.User{Username: "stranger"}), w.gl.AddUser(gitlabsim.User{Username: "renovate", Bot: true})
	calls := func() int {
		w.gl.Faults.Reset()
		w.mm.Faults.Reset()
		for _, user := range []*gitlabsim.User{account, stranger, bot} {
			if _, err := w.Account(t.Context(), user.ID); err != nil {
				t.Fatal(err)
			}
		}
		return w.gl.Faults.Calls("", "") + w.mm.Faults.Calls("", "")
	}

	mend := w.mm.Faults.Add(faults.Fault{Status: http.StatusBadGateway})
	if _, err := w.Account(t.Context(), account.ID); err == nil {
		t.Error("an outage passed for a finding")
	}
	mend()
	if first, again := calls(), calls(); first == 0 || again != 0 {
		t.Errorf("%d calls, then %d", first, again)
	}
	w.matched(dev, account, true)
	if got, err := Unmatched(t.Context(), w.DB, time.Time{}); err != nil || !slices.Equal(got, []string{"stranger"}) {
		t.Errorf("unmatched: %v, %v", got, err)
	}
	if w.time = w.time.Add(2 * mismatchLifetime); calls() != 1 {
		t.Error("only the stranger should have been looked for again")
	}

	w.Directory = &Directory{DB: w.DB, Chat: w.Chat, GitLab: w.GitLab, Now: w.Now} // a restart without the map
	w.matched(dev, account, false)
}

func TestWhoIsAway(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{})
	w.Zone = time.FixedZone("operator", -5*60*60)
	traveller, local := w.mm.AddUser("traveller").SetTimezone("Europe/Berlin").SetManualTimezone("Asia/Tokyo"), w.mm.AddUser("local").SetTimezone("Nowhere/Land")
	people := []*chatsim.User{
		traveller, local, w.mm.AddUser("ooo").SetStatus("ooo"), w.mm.AddUser("gone").Deactivate(), w.mm.AddUser("idle").SetStatus("away"),
		w.mm.AddUser("beach").SetCustomStatus("palm_tree", "On a vacation", w.time.Add(time.Hour)),
	}
	away := func(want string) {
		t.Helper()
		var got []string
		for _, person := range people {
			users, err := w.Chat.UsersNamed(t.Context(), []string{person.Name})
			if err != nil {
				t.Fatal(err)
			}
			absences, err := w.Away(t.Context(), users)
			if err != nil {
				t.Fatal(err)
			} else if absence, isAway := absences[person.ID]; isAway {
				got = append(got, person.Name+" is "+absence.String())
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("at %v: %s\nwant: %s", w.time, strings.Join(got, ", "), want)
		}
	}
	says := func(person *chatsim.User, command, want string) {
		t.Helper()
		if got := w.run(person, command); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", command, got, want)
		}
	}

	says(traveller, "away until Friday", "back on Friday 12 March")
	says(local, "away for 2 days", "back on Friday 12 March")
	says(local, "away until 04/05", "Nothing has changed: that could be Tuesday 4 May or Monday 5 April. Send, for example, `@pitcrew away until Monday`")
	says(people[2], "back", "still says that you are away")
	away("traveller is away until 12 March, local is away until 12 March, ooo is away, gone is deactivated, beach is away")

	w.time = time.Date(2027, time.March, 12, 4, 59, 0, 0, time.UTC) // Friday in Tokyo, but not yet for the operator
	away("local is away until 12 March, ooo is away, gone is deactivated")
	says(local, "back", "Welcome back")
	away("ooo is away, gone is deactivated")
}

func TestWhichStatusesReadLikeLeave(t *testing.T) {
	t.Parallel()
	for want, texts := range map[bool][]string{
		true: {
			"On a vacation", "Out sick", "OOO", "PTO till next week", "On holiday, back next week", "Out of the office", "Parental leave", "day off",
			"Vacation, not working", "Im Urlaub", "В отпуске до 15.03", "En congés",
		},
		false: {
			"", "In a meeting", "Out for lunch", "Working from home", "Back from vacation", "Vacation next week", "Working on the holiday calendar",
			"leave a message", "crypto", "Sooo busy", "Happy holidays!", "Sick of flaky tests", "A bit sick but working",
		},
	} {
		for _, text := range texts {
			if onLeave(chat.CustomStatus{Text: text}, time.Now()) != want {
				t.Errorf("%q reads like leave: %v", text, !want)
			}
		}
	}
}

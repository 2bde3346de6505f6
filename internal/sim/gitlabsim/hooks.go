package gitlabsim

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"
)

// Event is a kind of webhook, as X-Gitlab-Event names it.
type Event string

// The events that the simulator sends.
const (
	PushEvents         Event = "Push Hook"
	PipelineEvents     Event = "Pipeline Hook"
	JobEvents          Event = "Job Hook"
	MergeRequestEvents Event = "Merge Request Hook"
	NoteEvents         Event = "Note Hook"
	EmojiEvents        Event = "Emoji Hook"
	TagEvents          Event = "Tag Push Hook"
	ReleaseEvents      Event = "Release Hook"
	DeploymentEvents   Event = "Deployment Hook"
)

const hookTimeout = 10 * time.Second

// Hook is a project webhook. It sends its events in the background, one at a
// time and in order, and like GitLab does not send again after a failure.
//
// To lose, repeat or reorder events, Hold them, Take them, and Send those you
// want as often and in the order that you want.
type Hook struct {
	s                 *Server
	id                int64
	url, secret       string
	name, description string
	verifyTLS         bool
	events            []Event
	signingKey        []byte
	holding           bool
	held, all         []*Delivery
	queue             sequence
}

// Delivery is one event for one hook.
type Delivery struct {
	Event Event
	Key   string // Idempotency-Key, the same each time it is sent
	Body  []byte

	hook      *Hook
	eventUUID string
	status    int
}

// AddHook sends the given events, or with none all of them, to a loopback URL.
func (p *Project) AddHook(address, secret string, events ...Event) *Hook {
	defer p.s.lock()()
	require(isLoopback(address), "webhooks go to loopback only, not to %q", address)
	h := &Hook{s: p.s, id: next(&p.s.lastID.other), url: address, secret: secret, events: slices.Clone(events), verifyTLS: true}
	if len(events) == 0 {
		h.events = slices.Collect(maps.Values(eventSwitches))
	}
	p.hooks = append(p.hooks, h)
	return h
}

// Hooks lists the project's webhooks, those made through the API too.
func (p *Project) Hooks() []*Hook {
	defer p.s.lock()()
	return slices.Clone(p.hooks)
}

func isLoopback(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Hostname() == "localhost" || net.ParseIP(u.Hostname()).IsLoopback())
}

// Sign signs deliveries from now on, and returns the signing token.
func (h *Hook) Sign() string {
	defer h.s.lock()()
	h.signingKey = []byte(rand.Text() + rand.Text())[:32]
	return "whsec_" + base64.StdEncoding.EncodeToString(h.signingKey)
}

// Hold keeps new events back until Release.
func (h *Hook) Hold() {
	defer h.s.lock()()
	h.holding = true
}

// Take removes and returns the events held so far. Unless sent, they are lost.
func (h *Hook) Take() []*Delivery {
	defer h.s.lock()()
	held := h.held
	h.held = nil
	return held
}

// Release sends the events still held, and ends Hold.
func (h *Hook) Release() {
	defer h.s.lock()()
	for _, d := range h.held {
		h.enqueue(d)
	}
	h.held, h.holding = nil, false
}

// Wait returns when the receiver has answered all that is on its way.
func (h *Hook) Wait() { h.queue.wait(h.s) }

func (h *Hook) enqueue(d *Delivery) { h.queue.add(h.s, func() { d.Send() }) }

// fire builds a payload only if some hook wants it.
func (p *Project) fire(event Event, payload func() object) {
	for _, h := range p.hooks {
		if !slices.Contains(h.events, event) {
			continue
		}
		d := &Delivery{Event: event, Key: uuid.NewString(), Body: must(json.Marshal(payload())), hook: h, eventUUID: uuid.NewString()}
		if h.all = append(h.all, d); h.holding {
			h.held = append(h.held, d)
		} else {
			h.enqueue(d)
		}
	}
}

// Send posts the event now and returns the receiver's status, or 0 for no answer.
func (d *Delivery) Send() int {
	client := http.Client{
		Timeout:       hookTimeout,
		Transport:     &http.Transport{DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	status := 0
	// The API takes any address, but nothing leaves the machine.
	if request := d.request(); isLoopback(request.URL.String()) {
		if response, err := client.Do(request); err == nil {
			status = response.StatusCode
			response.Body.Close()
		}
	}
	defer d.hook.s.lock()()
	d.status = status
	return status
}

// Status is what the last Send returned.
func (d *Delivery) Status() int {
	defer d.hook.s.lock()()
	return d.status
}

func (d *Delivery) request() *http.Request {
	h, s := d.hook, d.hook.s
	defer s.lock()()
	r := must(http.NewRequestWithContext(s.ctx, http.MethodPost, h.url, bytes.NewReader(d.Body)))
	headers := map[string]string{
		"Content-Type": "application/json", "User-Agent": "GitLab/" + s.options.Version, "Idempotency-Key": d.Key,
		"X-Gitlab-Event": string(d.Event), "X-Gitlab-Event-UUID": d.eventUUID, "X-Gitlab-Webhook-UUID": uuid.NewString(),
		"X-Gitlab-Instance": s.http.URL, "X-Gitlab-Token": h.secret,
	}
	if h.signingKey != nil {
		now := fmt.Sprint(s.Now().Unix())
		mac := hmac.New(sha256.New, h.signingKey)
		fmt.Fprintf(mac, "%s.%s.%s", d.Key, now, d.Body)
		headers["Webhook-Id"], headers["Webhook-Timestamp"] = d.Key, now
		headers["Webhook-Signature"] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	for name, value := range headers {
		if value != "" {
			r.Header.Set(name, value)
		}
	}
	return r
}

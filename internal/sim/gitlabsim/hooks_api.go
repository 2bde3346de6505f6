package gitlabsim

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// eventSwitches are the API's names for the events that the simulator sends.
var eventSwitches = map[string]Event{
	"push_events": PushEvents, "tag_push_events": TagEvents, "pipeline_events": PipelineEvents, "job_events": JobEvents,
	"merge_requests_events": MergeRequestEvents, "note_events": NoteEvents, "emoji_events": EmojiEvents,
	"releases_events": ReleaseEvents, "deployment_events": DeploymentEvents,
}

func hookFields() rules {
	fields := rules{"url": mandatory, "name": text, "description": text, "token": text, "signing_token": text, "enable_ssl_verification": boolean}
	for name := range eventSwitches {
		fields[name] = boolean
	}
	return fields
}

// json never shows a secret.
func (h *Hook) json(p *Project) object {
	o := object{
		"id": h.id, "project_id": p.ID, "url": h.url, "name": h.name, "description": h.description,
		"enable_ssl_verification": h.verifyTLS, "alert_status": "executable", "disabled_until": nil,
	}
	for name, event := range eventSwitches {
		o[name] = slices.Contains(h.events, event)
	}
	if h.s.since(19, 0) {
		o["token_present"], o["signing_token_present"] = h.secret != "", h.signingKey != nil
	}
	return o
}

// configure applies a request's fields, or refuses them all.
func (h *Hook) configure(r *request) *reply {
	address, err := url.Parse(r.text("url"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || h.s.options.NoLocalHooks && isLoopback(r.text("url")) {
		return answer(http.StatusUnprocessableEntity, object{"error": "Invalid url given"})
	}
	if r.params.Has("signing_token") && h.s.since(19, 0) {
		encoded, prefixed := strings.CutPrefix(r.text("signing_token"), "whsec_")
		key, err := base64.StdEncoding.DecodeString(encoded)
		if !prefixed || err != nil || len(key) != 32 {
			return answer(http.StatusUnprocessableEntity, object{"message": object{"signing_token": []string{"is invalid"}}})
		}
		h.signingKey = key
	}
	if h.url != r.text("url") { // a secret does not follow to another address
		h.url, h.secret = r.text("url"), ""
	}
	for name, field := range map[string]*string{"name": &h.name, "description": &h.description, "token": &h.secret} {
		if r.params.Has(name) {
			*field = r.text(name)
		}
	}
	if r.params.Has("enable_ssl_verification") {
		h.verifyTLS = r.flag("enable_ssl_verification")
	}
	for name, event := range eventSwitches {
		if r.params.Has(name) {
			h.events = without(h.events, []Event{event})
		}
		if r.flag(name) {
			h.events = append(h.events, event)
		}
	}
	return nil
}

func listHooks(r *request) *reply {
	return paginate(r, r.project.hooks, func(h *Hook) object { return h.json(r.project) })
}

// createHook leaves push events on unless told otherwise, and does not mind a second hook to the same address.
func createHook(r *request) *reply {
	h := &Hook{s: r.s, id: next(&r.s.lastID.other), events: []Event{PushEvents}, verifyTLS: true}
	if refusal := h.configure(r); refusal != nil {
		return refusal
	}
	r.project.hooks = append(r.project.hooks, h)
	return created(h.json(r.project))
}

func onHook(handle func(*request, *Hook) *reply) func(*request) *reply {
	return func(r *request) *reply {
		if h := first(r.project.hooks, func(h *Hook) bool { return h.id == r.id("id") }); h != nil {
			return handle(r, h)
		}
		return notFound("")
	}
}

func getHook(r *request, h *Hook) *reply { return ok(h.json(r.project)) }

func editHook(r *request, h *Hook) *reply {
	if refusal := h.configure(r); refusal != nil {
		return refusal
	}
	return getHook(r, h)
}

func deleteHook(r *request, h *Hook) *reply {
	r.project.hooks = without(r.project.hooks, []*Hook{h})
	return noContent()
}

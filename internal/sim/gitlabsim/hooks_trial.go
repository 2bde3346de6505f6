package gitlabsim

import (
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/google/uuid"
)

// testHook delivers a sample push while the caller waits, whichever events the hook has.
func testHook(r *request, h *Hook) *reply {
	if r.s.options.NoLocalHooks && isLoopback(h.url) {
		return refuse(http.StatusUnprocessableEntity, "URL is blocked: Requests to localhost are not allowed")
	}
	sample := object{"object_kind": "push", "event_name": "push", "project_id": r.project.ID, "project": r.project.simple()}
	d := &Delivery{Event: PushEvents, Key: uuid.NewString(), Body: must(json.Marshal(sample)), hook: h, eventUUID: uuid.NewString()}
	h.all = append(h.all, d)
	r.s.mu.Unlock()
	status := d.Send()
	r.s.mu.Lock()
	switch {
	case status == 0:
		return refuse(http.StatusUnprocessableEntity, "Failed to open TCP connection")
	case status/100 != 2: // in life, the message is the receiver's body
		return refuse(http.StatusUnprocessableEntity, fmt.Sprint(status, " ", http.StatusText(status)))
	}
	return created(object{"message": "201 Created"})
}

// Header returns the headers that the hook sends with its next event.
func (h *Hook) Header() http.Header { return (&Delivery{hook: h, Event: PushEvents}).request().Header }

package gitlab

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// An Event is a webhook cut down to a hint of where to look. Whoever acts on it
// reads the facts from GitLab, so lost, repeated and late events do no harm.
type Event struct {
	// Key is the same for each delivery of one event.
	Key  string
	Kind EventKind
	// ProjectID and Project, its path, say where it happened.
	ProjectID int64
	Project   string
	// ID is that of the job or pipeline, and Status its status.
	ID     int64
	Status string
}

// EventKind is GitLab's object_kind.
type EventKind string

// The events that Pitcrew acts on.
const (
	JobEvent      EventKind = "build"
	PipelineEvent EventKind = "pipeline"
)

// ParseEvent reads a webhook's body. Kinds that it does not know keep their name.
func ParseEvent(header http.Header, body []byte) (Event, error) {
	var payload struct {
		Kind      EventKind `json:"object_kind"`
		ProjectID int64     `json:"project_id"`
		Project   struct {
			ID   int64  `json:"id"`
			Path string `json:"path_with_namespace"`
		} `json:"project"`
		Object struct {
			ID     int64  `json:"id"`
			Status string `json:"status"`
		} `json:"object_attributes"`
		JobID     int64  `json:"build_id"`
		JobStatus string `json:"build_status"`
	}
	if err := json.Unmarshal(body, &payload); err != nil {
		return Event{}, fmt.Errorf("the body is not a GitLab event: %w", err)
	}
	return Event{
		Key:       cmp.Or(header.Get("Idempotency-Key"), fmt.Sprintf("%.16x", sha256.Sum256(body))),
		Kind:      payload.Kind,
		ProjectID: cmp.Or(payload.Project.ID, payload.ProjectID),
		Project:   payload.Project.Path,
		ID:        cmp.Or(payload.JobID, payload.Object.ID),
		Status:    cmp.Or(payload.JobStatus, payload.Object.Status),
	}, nil
}

const signatureLifetime = 5 * time.Minute

// Authentic reports whether a webhook carries secret as its token, or is signed
// with it, which GitLab does for a signing token ("whsec_…").
func Authentic(secret string, header http.Header, body []byte) bool {
	if secret == "" {
		return false
	}
	if hmac.Equal([]byte(header.Get("X-Gitlab-Token")), []byte(secret)) {
		return true
	}
	encoded, signing := strings.CutPrefix(secret, "whsec_")
	key, badKey := base64.StdEncoding.DecodeString(encoded)
	sent, badTime := strconv.ParseInt(header.Get("Webhook-Timestamp"), 10, 64)
	if !signing || badKey != nil || badTime != nil || time.Since(time.Unix(sent, 0)).Abs() > signatureLifetime {
		return false
	}
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%d.%s", header.Get("Webhook-Id"), sent, body)
	want := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	for signature := range strings.FieldsSeq(header.Get("Webhook-Signature")) {
		if hmac.Equal([]byte(signature), want) {
			return true
		}
	}
	return false
}

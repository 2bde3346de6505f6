package gitlab

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pitcrew/internal/config"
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
	// ID and Status are those of the job, pipeline, deployment or note. For a merge
	// request, Status is its state.
	ID     int64
	Status string
	// IID is the merge request concerned, if any, and SHA its head or the pipeline's commit.
	IID int64
	SHA string
	// Ref is a pipeline's branch or a release's tag, and Environment a deployment's.
	Ref, Environment string
	// Backlog marks a merge request that has not changed since its project was enrolled.
	Backlog bool
}

// EventKind is GitLab's object_kind.
type EventKind string

// The events that Pitcrew acts on. The sweep, too, reports a MergeRequestEvent, for
// any change to a merge request, its notes or its approvals.
const (
	JobEvent          EventKind = "build"
	PipelineEvent     EventKind = "pipeline"
	MergeRequestEvent EventKind = "merge_request"
	NoteEvent         EventKind = "note"
	EmojiEvent        EventKind = "emoji"
	DeploymentEvent   EventKind = "deployment"
	ReleaseEvent      EventKind = "release"
)

// hookObject has the fields of a merge request, a pipeline or a note in a webhook.
type hookObject struct {
	ID         int64  `json:"id"`
	IID        int64  `json:"iid"`
	Status     string `json:"status"`
	State      string `json:"state"`
	Ref        string `json:"ref"`
	SHA        string `json:"sha"`
	LastCommit struct {
		ID string `json:"id"`
	} `json:"last_commit"`
}

// ParseEvent reads a webhook's body. Kinds that it does not know keep their name.
func ParseEvent(header http.Header, body []byte) (Event, error) {
	var payload struct {
		Kind      EventKind `json:"object_kind"`
		ProjectID int64     `json:"project_id"`
		Project   struct {
			ID   int64  `json:"id"`
			Path string `json:"path_with_namespace"`
		} `json:"project"`
		Object       hookObject `json:"object_attributes"`
		MergeRequest hookObject `json:"merge_request"`
		JobID        int64      `json:"build_id"`
		JobStatus    string     `json:"build_status"`
		DeploymentID int64      `json:"deployment_id"`
		Status       string     `json:"status"`
		Tag          string     `json:"tag"`
		Environment  string     `json:"environment"`
	}
	// One name has different types in different kinds, as a job's "tag" or an issue's "status".
	// Such a field reads as empty, and the rest is read all the same.
	if err := json.Unmarshal(body, &payload); err != nil && (payload.Kind == "" || !errors.As(err, new(*json.UnmarshalTypeError))) {
		return Event{}, fmt.Errorf("the body is not a GitLab event: %w", err)
	}
	object := payload.Object
	if payload.Kind == MergeRequestEvent {
		payload.MergeRequest = object
	}
	return Event{
		Key:       cmp.Or(header.Get("Idempotency-Key"), fmt.Sprintf("%.16x", sha256.Sum256(body))),
		Kind:      payload.Kind,
		ProjectID: cmp.Or(payload.Project.ID, payload.ProjectID),
		Project:   payload.Project.Path,
		ID:        cmp.Or(payload.JobID, payload.DeploymentID, object.ID),
		Status:    cmp.Or(payload.JobStatus, payload.Status, object.Status, object.State),
		IID:       payload.MergeRequest.IID,
		SHA:       cmp.Or(object.SHA, payload.MergeRequest.LastCommit.ID),
		Ref:       cmp.Or(object.Ref, payload.Tag),

		Environment: payload.Environment,
	}, nil
}

const signatureLifetime = 5 * time.Minute

// ErrForged is a webhook that does not prove that it knows the secret.
var ErrForged = errors.New("the webhook's token or signature does not fit")

// ReadWebhook returns the body of a webhook that carries secret as its token, or is
// signed with it, which GitLab does for a signing token ("whsec_…"). It reads nothing
// where the header already rules that out.
func ReadWebhook(secret string, header http.Header, body io.Reader) ([]byte, error) {
	if config.Secret(secret).Admits(header.Get("X-Gitlab-Token")) {
		return io.ReadAll(body)
	}
	encoded, signing := strings.CutPrefix(secret, signingPrefix)
	key, badKey := base64.StdEncoding.DecodeString(encoded)
	sent, badTime := strconv.ParseInt(header.Get("Webhook-Timestamp"), 10, 64)
	if !signing || badKey != nil || len(key) == 0 || badTime != nil || time.Since(time.Unix(sent, 0)).Abs() > signatureLifetime {
		return nil, ErrForged
	}
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%s.%d.", header.Get("Webhook-Id"), sent)
	data, err := io.ReadAll(io.TeeReader(body, mac))
	if err != nil {
		return nil, err
	}
	want := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	for signature := range strings.FieldsSeq(header.Get("Webhook-Signature")) {
		if hmac.Equal([]byte(signature), want) {
			return data, nil
		}
	}
	return nil, ErrForged
}

// Package dashboard is the operator's read-only view of what Pitcrew has done.
//
// History is counted one bar at a time (tally.go), and a bar that can no longer change
// is counted only once. charts.go says what is drawn of the counts, and plot.go how.
// runs.go lists explanations, fixes and reviews, and run.go shows one with its exchanges.
package dashboard

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"pitcrew/internal/store"
	"pitcrew/parsers/markdown"
	"pitcrew/parsers/wording"
)

// Route is the path under which the pages lie. They link to each other by relative
// addresses, so a proxy may put a path before it.
const Route = "/dashboard/"

// policy lets a page load its style and icon, and run nothing.
const policy = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// patience is within the time that the server allows for a response.
const patience = 50 * time.Second

//go:embed pages static
var files embed.FS

// Dashboard is the pages. Fill it in and call Handler.
type Dashboard struct {
	DB       *store.DB
	Password string
	// Ratings counts the thumbs on explanations.
	Ratings func(context.Context, store.Scope) ([]Rating, error)
	// KeepDays is how far history reaches.
	KeepDays  int
	GitLabURL string
	Redact    func(string) string
	Now       func() time.Time
	Log       *slog.Logger
}

// A Rating is how the answers of one model and version of the prompts were received.
type Rating struct {
	Model, PromptVersion string
	Answers, Up, Down    int
}

// Handler serves the pages to those who have the password.
func (d *Dashboard) Handler() http.Handler {
	pages := template.Must(template.New("").Funcs(template.FuncMap{
		"text": d.text, "count": count, "money": money, "span": span, "moment": moment,
		"mergeRequest": d.mergeRequestURL,
	}).ParseFS(files, "pages/*.html"))
	routes := http.NewServeMux()
	routes.Handle(Route+"{$}", serve(d, pages.Lookup("overview.html"), d.overview))
	routes.Handle(Route+"runs", serve(d, pages.Lookup("runs.html"), d.runs))
	routes.Handle(Route+"run", serve(d, pages.Lookup("run.html"), d.run))
	routes.Handle(Route+"static/{file}", http.StripPrefix(Route, http.FileServerFS(files)))
	door := newGate(d.Password, d.Now)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		if door.admit(w, r) {
			routes.ServeHTTP(w, r)
		}
	})
}

// A refusal tells the reader what is wrong with an address.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

func serve[T any](d *Dashboard, page *template.Template, load func(context.Context, choice) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		var view struct {
			choice
			Page T
		}
		var out bytes.Buffer
		var err error
		if view.choice, err = d.choose(ctx, r.URL.Query()); err == nil {
			view.Page, err = load(ctx, view.choice)
		}
		if err == nil {
			err = page.Execute(&out, view)
		}
		switch refused, is := errors.AsType[refusal](err); {
		case is:
			http.Error(w, refused.text, refused.status)
		case err != nil && ctx.Err() != nil:
			http.Error(w, "That took too long. What has been counted so far is kept, so load the page again.", http.StatusServiceUnavailable)
		case err != nil:
			d.Log.WarnContext(ctx, "a page of the dashboard failed", "error", err)
			http.Error(w, "The page could not be made. The server's log says why.", http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			_, _ = out.WriteTo(w) // the reader has gone
		}
	}
}

// maxText bounds each piece of foreign text on a page, in characters.
const maxText = 200_000

// text prepares foreign text for a page. It was redacted when it was stored, but the
// operator may have added a pattern or a credential since.
func (d *Dashboard) text(s string) string {
	return wording.Clip(d.Redact(markdown.Printable(strings.ToValidUTF8(s, "\ufffd"))), maxText)
}

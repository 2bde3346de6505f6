package gitlabsim

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// object is a JSON object. A map lets a field be null or absent, as GitLab's are.
type object map[string]any

func (o object) with(more object) object {
	maps.Copy(o, more)
	return o
}

// orNull turns a zero value into JSON's null.
func orNull[T comparable](value T) any {
	var zero T
	if value == zero {
		return nil
	}
	return value
}

// stamp writes a time as the API does; the zero time is null.
func stamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

// seconds is the time between two moments, or null if either has not come.
func seconds(from, to time.Time) any {
	if from.IsZero() || to.IsZero() {
		return nil
	}
	return to.Sub(from).Seconds()
}

// reply is a finished answer, which can be sent once the lock is released.
type reply struct {
	status int
	header http.Header
	body   string
}

func (a *reply) send(w http.ResponseWriter) {
	maps.Copy(w.Header(), a.header)
	if a.status != http.StatusNoContent {
		w.Header().Set("Content-Length", strconv.Itoa(len(a.body)))
	}
	w.WriteHeader(a.status)
	_, _ = io.WriteString(w, a.body) // the caller may hang up
}

func content(kind, body string) *reply {
	return &reply{http.StatusOK, http.Header{"Content-Type": {kind}}, body}
}

func plain(status int, text string) *reply {
	a := content("text/plain", text)
	a.status = status
	return a
}

func answer[T object | []object](status int, body T) *reply {
	a := content("application/json", string(must(json.Marshal(body))))
	a.status = status
	return a
}

func ok[T object | []object](body T) *reply { return answer(http.StatusOK, body) }

func created(body object) *reply { return answer(http.StatusCreated, body) }

func noContent() *reply { return &reply{status: http.StatusNoContent} }

func refuse(status int, message string) *reply {
	return answer(status, object{"message": message})
}

func badRequest(why string) *reply { return refuse(http.StatusBadRequest, "400 Bad request - "+why) }

// invalid is a model's complaint about one of its fields.
func invalid(field, problem string) *reply {
	return answer(http.StatusBadRequest, object{"message": object{field: []string{problem}}})
}

func unauthorized() *reply { return refuse(http.StatusUnauthorized, "401 Unauthorized") }

func forbidden() *reply { return refuse(http.StatusForbidden, "403 Forbidden") }

func notFound(what string) *reply {
	if what == "" {
		return refuse(http.StatusNotFound, "404 Not found")
	}
	return refuse(http.StatusNotFound, "404 "+what+" Not Found")
}

// badParams is the framework's own refusal, which has "error" for "message".
func badParams(complaint string) *reply {
	return answer(http.StatusBadRequest, object{"error": complaint})
}

// show answers with one item, or with 404 if there is none.
func show[T any](item *T, what string, render func(*T) object) *reply {
	if item == nil {
		return notFound(what)
	}
	return ok(render(item))
}

const (
	defaultPageSize = 20
	maxPageSize     = 100
	maxCountedRows  = 10_000
)

// paginate answers with the requested page of items.
func paginate[T any](r *request, items []T, render func(T) object) *reply {
	page := max(r.number("page"), 1)
	size := min(cmp.Or(max(r.number("per_page"), 0), defaultPageSize), maxPageSize)
	pages := max((len(items)+size-1)/size, 1)
	start := min(min(page-1, pages)*size, len(items))
	a := ok(each(items[start:min(start+size, len(items))], render))

	var links []string
	link := func(rel string, page int) string {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(page))
		query.Set("per_page", strconv.Itoa(size))
		links = append(links, fmt.Sprintf("<%s%s?%s>; rel=%q", r.s.http.URL, r.URL.EscapedPath(), query.Encode(), rel))
		return strconv.Itoa(page)
	}
	var previous, following string
	if page > 1 && page <= pages {
		previous = link("prev", page-1)
	}
	if page < pages {
		following = link("next", page+1)
	}
	link("first", 1)
	if len(items) <= maxCountedRows {
		a.header.Set("X-Total", strconv.Itoa(len(items)))
		a.header.Set("X-Total-Pages", link("last", pages))
	}
	a.header.Set("X-Page", strconv.Itoa(page))
	a.header.Set("X-Per-Page", strconv.Itoa(size))
	a.header.Set("X-Prev-Page", previous)
	a.header.Set("X-Next-Page", following)
	a.header.Set("Link", strings.Join(links, ", "))
	return a
}

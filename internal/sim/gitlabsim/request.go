package gitlabsim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// request is an authenticated API call, with what its path names.
type request struct {
	*http.Request
	s      *Server
	params url.Values // query and body together; "scope[]" is "scope"
	user   *User

	group    *group
	project  *Project
	pipeline *Pipeline
	job      *Build
	mr       *MergeRequest
	note     *note
}

// readParams gathers the query, a form and a JSON body.
func readParams(r *http.Request) (url.Values, error) {
	if err := r.ParseForm(); err != nil {
		return nil, err
	}
	params := url.Values{}
	for name, values := range r.Form {
		params[strings.TrimSuffix(name, "[]")] = values
	}
	if r.ContentLength == 0 || !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return params, nil
	}
	var body object
	decoder := json.NewDecoder(r.Body)
	decoder.UseNumber()
	if err := decoder.Decode(&body); err != nil {
		return nil, err
	}
	for name, value := range body {
		flatten(params, name, value)
	}
	return params, nil
}

// flatten names what is nested as a form would: "position[new_line]".
func flatten(params url.Values, name string, value any) {
	switch value := value.(type) {
	case nil:
	case []any:
		params[name] = each(value, func(item any) string { return fmt.Sprint(item) })
	case map[string]any:
		for key, inner := range value {
			flatten(params, name+"["+key+"]", inner)
		}
	default:
		params.Set(name, fmt.Sprint(value))
	}
}

// rules name the parameters of an endpoint.
type rules map[string]rule

type rule struct {
	valid     func(string) bool // nil admits any text
	complaint string
	required  bool
}

var (
	text      = rule{}
	mandatory = rule{required: true}
	number    = rule{valid: parses(strconv.Atoi), complaint: "is invalid"}
	boolean   = rule{valid: parses(strconv.ParseBool), complaint: "is invalid"}
	timestamp = rule{valid: parses(parseTime), complaint: "is invalid"}
	direction = oneOf("asc", "desc")
)

func parses[T any](parse func(string) (T, error)) func(string) bool {
	return func(value string) bool {
		_, err := parse(value)
		return err == nil
	}
}

func oneOf(values ...string) rule {
	return rule{valid: func(v string) bool { return slices.Contains(values, v) }, complaint: "does not have a valid value"}
}

func (r rule) needed() rule {
	r.required = true
	return r
}

func (rs rules) with(more rules) rules {
	all := maps.Clone(rs)
	maps.Copy(all, more)
	return all
}

// complaint says what is wrong with the parameters, if anything.
func (rs rules) complaint(params url.Values) string {
	for name, values := range params {
		rule, known := rs[name]
		if name == "page" || name == "per_page" {
			rule, known = number, true
		}
		if !known {
			return "the simulator does not implement the parameter " + name
		}
		for _, value := range values {
			if rule.valid != nil && !rule.valid(value) {
				return name + " " + rule.complaint
			}
		}
	}
	for name, rule := range rs {
		if rule.required && !params.Has(name) {
			return name + " is missing"
		}
	}
	return ""
}

func parseTime(value string) (time.Time, error) {
	if len(value) == len(time.DateOnly) {
		return time.Parse(time.DateOnly, value)
	}
	return time.Parse(time.RFC3339, value)
}

// The readers below rely on the rules: a value that is present is valid.

func (r *request) text(name string) string { return r.params.Get(name) }

func (r *request) number(name string) int {
	n, _ := strconv.Atoi(r.text(name))
	return n
}

func (r *request) flag(name string) bool {
	on, _ := strconv.ParseBool(r.text(name))
	return on
}

// admits reports whether a filter is absent or lists the value.
func (r *request) admits(name, value string) bool {
	return r.text(name) == "" || slices.Contains(r.params[name], value)
}

// admitsFlag is admits for a boolean filter.
func (r *request) admitsFlag(name string, value bool) bool {
	return !r.params.Has(name) || r.flag(name) == value
}

// period tests a time against prefix_after and prefix_before, both inclusive.
func (r *request) period(prefix string) func(time.Time) bool {
	after, _ := parseTime(r.text(prefix + "_after"))
	before, _ := parseTime(r.text(prefix + "_before"))
	return func(t time.Time) bool { return !t.Before(after) && (before.IsZero() || !t.After(before)) }
}

// id reads a number from the path; anything else is 0, which names nothing.
func (r *request) id(name string) int64 {
	id, _ := strconv.ParseInt(r.PathValue(name), 10, 64)
	return id
}

// sorted orders items, given oldest first, by the comparison that order_by
// picks ("" is the default one). As in GitLab, descending is the default.
func sorted[T any](r *request, items []T, orders map[string]func(a, b T) int) []T {
	if compare := orders[r.text("order_by")]; compare != nil {
		slices.SortStableFunc(items, compare)
	}
	if r.text("sort") != "asc" {
		slices.Reverse(items)
	}
	return items
}

func byTime[T any](key func(T) time.Time) func(a, b T) int {
	return func(a, b T) int { return key(a).Compare(key(b)) }
}

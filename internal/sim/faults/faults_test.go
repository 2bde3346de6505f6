package faults_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pitcrew/internal/sim/faults"
)

// service echoes what it is sent, and counts the work that it really did.
type service struct {
	faults.Injector
	*httptest.Server
	work atomic.Int32
}

func start(t *testing.T) *service {
	s := &service{}
	s.Server = httptest.NewServer(s.Wrap(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.work.Add(1)
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(http.StatusCreated)
		_, _ = w.Write(body)
	})))
	t.Cleanup(s.Close)
	return s
}

// result has status 0 when no answer came.
type result struct {
	status           int
	body, retryAfter string
}

func (s *service) post(ctx context.Context, path string) result {
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+path, strings.NewReader("hello"))
	resp, err := s.Client().Do(req)
	if err != nil {
		return result{}
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body)
	return result{resp.StatusCode, string(body), resp.Header.Get("Retry-After")}
}

func TestEffects(t *testing.T) {
	echo := result{status: 201, body: "hello"}
	tests := map[string]struct {
		fault faults.Fault
		want  result
		work  int32
	}{
		"refusal":         {faults.Fault{Status: 429, Header: http.Header{"Retry-After": {"3"}}, Body: "slow"}, result{429, "slow", "3"}, 0},
		"replaced answer": {faults.Fault{After: true, Status: 502}, result{status: 502}, 1},
		"lost request":    {faults.Fault{Drop: true}, result{}, 0},
		"lost answer":     {faults.Fault{After: true, Drop: true}, result{}, 1},
		"late request":    {faults.Fault{Delay: time.Millisecond}, echo, 1},
		"late answer":     {faults.Fault{After: true, Delay: time.Millisecond}, echo, 1},
		"other method":    {faults.Fault{Method: "GET", Drop: true}, echo, 1},
		"other path":      {faults.Fault{Path: "/posts/*", Drop: true}, echo, 1},
	}
	for name, tt := range tests {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			s.Add(tt.fault)
			if got := s.post(t.Context(), "/posts"); got != tt.want || s.work.Load() != tt.work {
				t.Errorf("got %+v after %d works, want %+v after %d", got, s.work.Load(), tt.want, tt.work)
			}
		})
	}
}

func TestHookSeesTheMomentAndHangEndsWithTheClient(t *testing.T) {
	for after, want := range map[bool]int32{false: 0, true: 1} {
		s := start(t)
		ctx, leave := context.WithCancel(t.Context())
		seen := make(chan int32, 1)
		s.Add(faults.Fault{After: after, Hang: true, Hook: func() { seen <- s.work.Load(); leave() }})
		if got := s.post(ctx, "/posts"); got.status != 0 {
			t.Errorf("a hanging call answered %+v", got)
		}
		s.Close() // waits for the handler
		if got := <-seen; got != want || s.work.Load() != want {
			t.Errorf("after=%v: %d works at the hook and %d in the end, want %d", after, got, s.work.Load(), want)
		}
	}
}

func TestSkipTimesAndRemove(t *testing.T) {
	s := start(t)
	s.Add(faults.Fault{Skip: 1, Times: 2, Status: 500})
	remove := s.Add(faults.Fault{Status: 503})
	var got []int
	for i := range 5 {
		if i == 4 {
			remove()
			remove()
		}
		got = append(got, s.post(t.Context(), "/").status)
	}
	if want := []int{503, 500, 500, 503, 201}; !slices.Equal(got, want) {
		t.Errorf("statuses %v, want %v", got, want)
	}
}

func TestCalls(t *testing.T) {
	s := start(t)
	for _, path := range []string{"/projects/eng%2Fapp/jobs?page=2", "/projects/7/jobs", "/projects/7/jobs/1/trace", "/user"} {
		s.post(t.Context(), path)
	}
	for pattern, want := range map[string]int{"": 4, "/projects/*/jobs": 2, "/projects/**": 3, "/**/trace": 1, "/users": 0} {
		if got := s.Calls("POST", pattern); got != want {
			t.Errorf("Calls(%q) = %d, want %d", pattern, got, want)
		}
	}
	s.Reset()
	if got := s.Calls("", ""); got != 0 {
		t.Errorf("%d calls after Reset", got)
	}
}

func TestAFaultMayStrikeOneCallInSeveral(t *testing.T) {
	s := start(t)
	s.Add(faults.Fault{Skip: 1, Every: 3, Times: 2, Status: http.StatusBadGateway})
	var struck []int
	for i := range 9 {
		if s.post(t.Context(), "/").status == http.StatusBadGateway {
			struck = append(struck, i)
		}
	}
	if !slices.Equal(struck, []int{1, 4}) {
		t.Errorf("struck %v", struck)
	}
}

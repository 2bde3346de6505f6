package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/wait"
)

// restartDelay is how long a replica stays dead.
const restartDelay = 2 * time.Second

func build(ctx context.Context, host stage.Host) (binary string) {
	binary = filepath.Join(host.TempDir(), "pitcrew")
	if out, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "pitcrew/cmd/pitcrew").CombinedOutput(); err != nil {
		host.Fatalf("build pitcrew: %v\n%s", err, out)
	}
	return binary
}

// A cluster is replicas that are started again when they end, behind a load balancer.
type cluster struct {
	balancer *httptest.Server
	replicas []*replica
	turn     atomic.Int64
	stop     func()
}

type replica struct {
	name, cache string
	log         *os.File
	// serving is nil until the replica is ready.
	serving atomic.Pointer[process]
	crashes atomic.Int64
}

type process struct {
	*os.Process
	address string
}

func newCluster(host stage.Host, size int, logs string) *cluster {
	c := &cluster{stop: func() {}}
	c.balancer = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:      c.route,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	})
	host.Cleanup(c.balancer.Close)
	if err := os.MkdirAll(logs, 0o700); err != nil {
		host.Fatalf("%v", err)
	}
	for i := range size {
		name := fmt.Sprint("replica-", i+1)
		log, err := os.Create(filepath.Join(logs, name+".log"))
		if err != nil {
			host.Fatalf("%v", err)
		}
		host.Cleanup(func() { log.Close() })
		c.replicas = append(c.replicas, &replica{name: name, cache: host.TempDir(), log: log})
	}
	return c
}

// route leaves a request without a host, and so refused, if no replica is ready.
func (c *cluster) route(r *httputil.ProxyRequest) {
	if ready := c.ready(); len(ready) > 0 {
		r.Out.URL.Scheme, r.Out.URL.Host = "http", ready[int(c.turn.Add(1))%len(ready)].address
	}
}

func (c *cluster) ready() (ready []*process) {
	for _, r := range c.replicas {
		if p := r.serving.Load(); p != nil {
			ready = append(ready, p)
		}
	}
	return ready
}

func (c *cluster) start(ctx context.Context, binary string, settings []string) {
	ctx, cancel := context.WithCancel(ctx)
	var keepers sync.WaitGroup
	c.stop = func() { cancel(); keepers.Wait() }
	for _, r := range c.replicas {
		keepers.Go(func() {
			for again := true; again; again = wait.For(ctx, restartDelay) {
				err := r.live(ctx, binary, settings)
				fmt.Fprintln(r.log, time.Now().Format(time.TimeOnly), "ended:", err)
			}
		})
	}
}

// live runs the replica once. It may refuse to start while a service is down, but once
// it is ready, only a kill may end it.
func (r *replica) live(ctx context.Context, binary string, settings []string) error {
	free, err := stage.Listen()
	if err != nil {
		return err
	}
	free.Close()
	address, args := free.Addr().String(), []string{binary, "serve"}
	if _, err := exec.LookPath("setpriv"); err == nil { // so that it ends even if this program is killed
		args = append([]string{"setpriv", "--pdeathsig", "KILL"}, args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "PITCREW_") })
	// The model learns from the key which replica is asking.
	cmd.Env = slices.Concat(inherited, settings, []string{"PITCREW_LISTEN=" + address, "PITCREW_CACHE_DIR=" + r.cache, "PITCREW_LLM_KEY=" + r.name})
	cmd.Dir, cmd.Stderr = r.cache, r.log
	if err := cmd.Start(); err != nil {
		return err
	}
	alive, ended := context.WithCancelCause(context.WithoutCancel(ctx))
	go func() { ended(cmd.Wait()) }()
	if until(alive, func() bool { return isReady(alive, address) }) {
		r.serving.Store(&process{cmd.Process, address})
	}
	<-alive.Done()
	if r.serving.Swap(nil) != nil && ctx.Err() == nil {
		r.crashes.Add(1)
	}
	return context.Cause(alive)
}

func isReady(ctx context.Context, address string) bool {
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/readyz", nil)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	return response.StatusCode == http.StatusOK
}

// kill reports whether the replica was there to be killed.
func (r *replica) kill() bool {
	p := r.serving.Swap(nil)
	return p != nil && p.Kill() == nil
}

func (c *cluster) crashes() (lines []string) {
	for _, r := range c.replicas {
		if r.crashes.Load() > 0 {
			lines = append(lines, "a replica has ended by itself; see "+r.log.Name())
		}
	}
	return lines
}

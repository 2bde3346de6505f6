// Command chaos has people use real `pitcrew serve` processes while everything around
// them fails, and then counts in the simulators what was lost and what was doubled.
// `make chaos` runs it with databases of its own.
//
// A world (world.go) holds the simulators and a cluster of replicas (cluster.go). Stories
// make requests and say what must follow (stories.go), while faults strike (turmoil.go).
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/wait"
)

// resumeWithin is the promise for a killed replica's explanations.
const resumeWithin = 3 * time.Minute

// A plan is the size of one run.
type plan struct {
	seed     uint64
	requests int
	// turmoil is how long requests arrive and faults strike, and patience how long the bot may then take.
	turmoil, patience time.Duration
}

// A setup is an installation to run a plan on.
type setup struct {
	name     string
	replicas int
	// shared is set for PostgreSQL and MongoDB, in place of SQLite.
	shared bool
}

var setups = []setup{{"postgres", 3, true}, {"sqlite", 1, false}}

func main() {
	p := plan{requests: 1000, turmoil: 2 * time.Minute}
	flag.Uint64Var(&p.seed, "seed", 1, "chooses the requests, the faults and their order")
	flag.DurationVar(&p.patience, "patience", 150*time.Second, "how long after the last fault an effect counts as lost")
	short := flag.Bool("short", false, "make 100 requests in place of 1,000")
	only := flag.String("only", "", "run only on `postgres` or on sqlite")
	logs := flag.String("logs", "bin/chaos-logs", "the `folder` for the replicas' logs")
	flag.Parse()
	if *short {
		p.requests, p.turmoil = 100, 30*time.Second
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var total tally
	ran := false
	err := stage.Perform(func(host *stage.Program) {
		binary := build(ctx, host)
		for _, s := range setups {
			if *only == "" || *only == s.name {
				ran = true
				total.add(p.run(ctx, host, s, binary, *logs))
			}
		}
	})
	stop()
	if err == nil && !ran {
		err = errors.New("-only must be postgres or sqlite")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "chaos:", err)
		os.Exit(2)
	}
	if !total.report(os.Stdout) {
		os.Exit(1)
	}
}

func (p plan) run(ctx context.Context, host *stage.Program, s setup, binary, logs string) tally {
	fmt.Printf("%s, replicas: %d, seed: %d\n", s.name, s.replicas, p.seed)
	began, random := time.Now(), rand.New(rand.NewPCG(p.seed, 0))
	var databases []*database
	opts := options{binary: binary, replicas: s.replicas, logs: filepath.Join(logs, s.name), poll: 15 * time.Second, betweenPushes: 3 * time.Second}
	if s.shared {
		databases = ownDatabases(host)
		opts.database, opts.mongo = os.Getenv("PITCREW_TEST_POSTGRES_URL"), os.Getenv("PITCREW_TEST_MONGO_URL")
	}
	w := newWorld(ctx, host, opts)
	stories := w.cast(random, p.requests)
	w.start()
	for _, t := range w.teams {
		t.hook.Hold()
	}
	defer w.cluster.stop()

	ctx, cancel := context.WithCancel(ctx)
	var people sync.WaitGroup
	defer people.Wait()
	defer cancel()
	for i, story := range stories {
		people.Go(func() {
			if wait.For(ctx, p.turmoil*time.Duration(i)/time.Duration(len(stories))) {
				story.play(ctx)
			}
		})
	}
	t := &turmoil{world: w, random: random, databases: databases}
	courier := rand.New(rand.NewPCG(p.seed, 1))
	people.Go(func() { t.deliverWebhooks(ctx, courier) })
	t.rage(ctx, p.turmoil)

	calm, counted := time.Now(), slices.Concat(stories, t.baits)
	patience, giveUp := context.WithTimeout(ctx, p.patience)
	defer giveUp()
	// A double may come late, so the count waits until the bot has nothing left to do.
	settled := until(patience, func() bool { return count(counted).lost == 0 && w.idle(ctx) })
	if ctx.Err() != nil {
		host.Fatalf("interrupted")
	}
	result := count(counted)
	w.saveTranscript()
	if !settled {
		result.faults = append(result.faults, fmt.Sprintf("%s: the work was not done after %v; see %s", s.name, p.patience, opts.logs))
	}
	slowest, measured := t.slowestResumption()
	if !measured || slowest > resumeWithin {
		result.faults = append(result.faults, fmt.Sprintf("%s: a killed replica's explanation did not resume within %v", s.name, resumeWithin))
	}
	result.faults = append(result.faults, w.cluster.crashes()...)
	fmt.Printf("  requests: %v\n  faults: %v\n", &w.requests, &t.struck)
	fmt.Printf("  a killed replica's explanation resumed within %.0f s\n", slowest.Seconds())
	fmt.Printf("  %d effects counted %.0f s after the last fault; %.0f s in all\n", result.wanted, time.Since(calm).Seconds(), time.Since(began).Seconds())
	return result
}

// until reports whether a condition came to hold before ctx ended.
func until(ctx context.Context, holds func() bool) bool {
	for pause := 10 * time.Millisecond; !holds(); pause = min(2*pause, time.Second/2) {
		if !wait.For(ctx, pause) {
			return false
		}
	}
	return true
}

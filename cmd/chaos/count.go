package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
)

// An effect is something that people should find in GitLab or Mattermost, exactly once.
type effect struct {
	what  string
	found int
	// least and most are 1, but for a notice that may be left out and for what nobody has asked for.
	least, most int
}

func once(what string, found int) effect { return effect{what, found, 1, 1} }

// onceIf is for a state, which an effect has brought about or not.
func onceIf(what string, holds bool) effect {
	if holds {
		return once(what, 1)
	}
	return once(what, 0)
}

// delayNotice is in what the bot says, once, when a request is held up.
const delayNotice = "I keep trying"

// among finds each wanted phrase in what the bot has written in one place. Whatever else it
// has written there counts as doubled, so that a repeat in other words is seen too.
func among(texts []string, wanted ...string) []effect {
	var effects []effect
	for _, phrase := range wanted {
		effects = append(effects, once(phrase, 0))
	}
	effects = append(effects, effect{what: delayNotice, most: 1})
	known := len(effects)
	for _, text := range texts {
		if at := slices.IndexFunc(effects[:known], func(e effect) bool { return strings.Contains(text, e.what) }); at >= 0 {
			effects[at].found++
		} else {
			effects = append(effects, effect{what: text, found: 1})
		}
	}
	return effects
}

// A tally is the outcome of runs.
type tally struct {
	wanted, lost, doubled int
	// faults has a line for each thing that went wrong.
	faults []string
}

func count(stories []story) (t tally) {
	for _, s := range stories {
		for _, e := range s.effects() {
			t.wanted += e.least
			t.lost += max(e.least-e.found, 0)
			t.doubled += max(e.found-e.most, 0)
			if e.found < e.least || e.found > e.most {
				t.faults = append(t.faults, fmt.Sprintf("%s: found %d of %.200q", s.name, e.found, e.what))
			}
		}
	}
	return t
}

func (t *tally) add(other tally) {
	*t = tally{t.wanted + other.wanted, t.lost + other.lost, t.doubled + other.doubled, append(t.faults, other.faults...)}
}

// report prints the last lines, and reports whether all went well.
func (t tally) report(out io.Writer) bool {
	for _, fault := range t.faults {
		fmt.Fprintln(out, fault)
	}
	fmt.Fprintf(out, "lost %d, doubled %d\n", t.lost, t.doubled)
	return len(t.faults) == 0
}

// A counter counts by name.
type counter struct {
	mu     sync.Mutex
	counts map[string]int
}

func (c *counter) add(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.counts == nil {
		c.counts = map[string]int{}
	}
	c.counts[name]++
}

func (c *counter) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	total, parts := 0, []string{}
	for _, name := range slices.Sorted(maps.Keys(c.counts)) {
		total, parts = total+c.counts[name], append(parts, fmt.Sprint(name, " ", c.counts[name]))
	}
	return fmt.Sprintf("%d (%s)", total, strings.Join(parts, ", "))
}

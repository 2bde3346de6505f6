package main

import (
	"errors"
	"io"
	"strings"
	"testing"

	"pitcrew/internal/config"
)

func TestEachScenePlays(t *testing.T) {
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			if err := run(t.Output(), []string{s.name}, nil); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestASceneThatFailsFailsTheDemo(t *testing.T) {
	cleaned := false
	err := perform(io.Discard, config.Default(), func(sh *show) {
		sh.Cleanup(func() { cleaned = true })
		sh.Fatalf("no answer")
	})
	if err = errors.Join(err, run(io.Discard, []string{"nothing"}, nil)); !cleaned || !strings.HasPrefix(err.Error(), "no answer\nthere is no scene") {
		t.Errorf("got %v", err)
	}
}

package main

import (
	"bytes"
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"pitcrew/bot/stage"
)

func TestTheJSONLogFollowsARequestThroughItsJobs(t *testing.T) {
	t.Parallel()
	in := install(t, stage.Options{})
	in.env = append(in.env, "PITCREW_LOG_FORMAT=JSON", "PITCREW_LOG_LEVEL=debug")
	var log bytes.Buffer
	in.server = in.command(t, "serve")
	in.server.Stderr = &log
	if err := in.server.Start(); err != nil {
		t.Fatal(err)
	}
	in.Until("the server to connect", in.Bot.Connected)
	in.Reply(in.Dev.Post(in.Channel, in.failedJob()), compileError)
	in.Settle()
	if err := in.end(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}

	requests := map[string]string{} // by kind of job
	for line := range strings.Lines(log.String()) {
		var record struct{ Time, Level, Msg, Kind, Request string }
		if err := json.Unmarshal([]byte(line), &record); err != nil || record.Time == "" || record.Level == "" || record.Msg == "" {
			t.Errorf("%s: %v", line, err)
		}
		requests[record.Kind] = record.Request
	}
	if id := requests["explain_link"]; id == "" || requests["explain_history"] != id {
		t.Errorf("got %q", requests)
	}
}

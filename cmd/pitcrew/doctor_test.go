package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pitcrew/bot/doctor"
	"pitcrew/bot/stage"
)

func TestDoctorGoesOnAndEndsNonZero(t *testing.T) {
	t.Parallel()
	in := install(t, stage.Options{})
	in.env = append(in.env, "PITCREW_FIX_ENABLED=false")
	in.failedJob()
	in.run(t, "doctor").want(t, 0, "ok       Mattermost WebSocket", "WARNING  People", "Failed: 0.")

	in.Bot.GitLab.RevokeToken()
	in.env = append(in.env, "PITCREW_POLL_INTERVAL=1ms", "PITCREW_EXPLAIN_SIGNATURES="+tempFile(t, "ours.yml", "- ["))
	in.run(t, "doctor").want(t, 1, "FAILED   Settings: poll_interval", "FAILED   GitLab token", "→ gitlab.token: ", "ok       Mattermost WebSocket", "Failed: 3.")

	printed := in.run(t, "doctor", "--json").want(t, 1).stdout
	var got diagnosis
	if err := json.Unmarshal([]byte(printed), &got); err != nil || got.OK || !slices.ContainsFunc(got.Findings, func(f doctor.Finding) bool {
		return f.Status == doctor.Failed && f.Setting == "explain.signatures" && f.Remedy != ""
	}) {
		t.Errorf("%v in:\n%s", err, printed)
	}
	if strings.Contains(printed, in.Bot.GitLab.Token) || strings.Contains(printed, in.Bot.Token) {
		t.Errorf("a token is printed:\n%s", printed)
	}
}

func TestDoctorWithoutSettings(t *testing.T) {
	t.Parallel()
	shell{}.run(t, "doctor").want(t, 1, "there is no pitcrew.yml here", "→ gitlab.url", "→ mattermost.url")
	shell{}.run(t, "doctor", "--json", "--config", tempFile(t, "pitcrew.yml", "gitlab:\n  tokn: x\n")).want(t, 1, `"ok": false`, "line 2")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	const anyFile, noFile, byEnding, folders = ":0\n", ":4\n", ":8\n", ":16\n"
	sh := shell{env: []string{"PITCREW_ENROLLED=shop,ops/tools", "PITCREW_CHANNELS={eng/ci: shop}"}}
	for typed, want := range map[string]string{
		"explain":          anyFile,
		"explain job.log":  noFile,
		"explain --green":  anyFile,
		"explain --budget": noFile,
		"review":           folders,
		"review --base":    "HEAD\n" + noFile,
		"review --depth":   "auto\nquick\ntrivial\nlite\nfull\n" + noFile,
		"serve":            noFile,
		"serve --config":   "yml\nyaml\n" + byEnding,
		"setup --group":    "shop\nops/tools\n" + noFile,
		"setup --team":     "eng\n" + noFile,
		"setup --secrets":  folders,
		"doctor --json":    noFile,
	} {
		if got := sh.run(t, slices.Concat([]string{"__complete"}, strings.Fields(typed), []string{""})...).stdout; got != want {
			t.Errorf("after %q: %q, want %q", typed, got, want)
		}
	}
}

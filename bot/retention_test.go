package bot_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"pitcrew/bot/stage"
	"pitcrew/internal/sim/gitlabsim"
)

func TestAServerDropsWhatHasEndedAndKeepsWhatIsOpen(t *testing.T) {
	t.Parallel()
	s := stage.New(t, stage.Options{Patience: 90 * time.Second})
	s.SetTime(time.Now().AddDate(0, 0, -100))
	s.Start()
	job := retriable(s)
	s.Reply(s.Dev.Post(s.Channel, job.URL()), diskError)
	project := job.Pipeline.Project
	project.Commit("other", s.Dev.GitLab, "Add", gitlabsim.Files{"b": "b"})
	project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "other"})
	merged := project.OpenMergeRequest(s.Dev.GitLab, gitlabsim.Proposal{SourceBranch: "topic"})
	s.Until("both to be reviewed", func() bool { return s.Count(`SELECT count(*) FROM reviews`) == 2 })
	s.Later()
	merged.Merge(s.Maintainer.GitLab)
	s.Later()
	s.Stop()

	cache := string(s.Config.CacheDir)
	if err := os.MkdirAll(filepath.Join(cache, "fixes", "pitcrew-fix-1"), 0o700); err != nil {
		t.Fatal(err)
	}
	onDisk := func(pattern string) []string {
		paths, _ := filepath.Glob(filepath.Join(cache, "*", pattern))
		return paths
	}
	if len(onDisk("*.git")) == 0 {
		t.Fatal("there is no clone")
	}
	for _, path := range onDisk("*") {
		if err := os.Chtimes(path, s.Now(), s.Now()); err != nil {
			t.Fatal(err)
		}
	}
	s.SetTime(time.Now())
	s.Config.Enrolled = nil // or the sweep would tell of the merge again
	s.Start()
	s.Until("the old to go", func() bool {
		return s.Count(`SELECT (SELECT count(*) FROM answers) + (SELECT count(*) FROM reviews)`) == 1 &&
			len(onDisk("*.git"))+len(onDisk("pitcrew-fix-*")) == 0
	})
	if open, ended := s.Count(`SELECT count(*) FROM documents WHERE key LIKE '%!1'`), s.Count(`SELECT count(*) FROM documents WHERE key LIKE '%!2'`); open != 2 || ended != 0 {
		t.Errorf("the open merge request has %d documents, and the merged one %d", open, ended)
	}
}

package git_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pitcrew/internal/git"
	"pitcrew/internal/sim/faults"
	"pitcrew/internal/sim/gitlabsim"
	"pitcrew/internal/sim/need"
)

type forge struct {
	server  *gitlabsim.Server
	project *gitlabsim.Project
	dev     *gitlabsim.User
	head    string
	remote  git.Remote
	cache   git.Cache
}

func newForge(t *testing.T, options gitlabsim.Options) forge {
	need.Program(t, "git")
	f := forge{server: gitlabsim.Start(options), cache: git.Cache{Dir: t.TempDir()}}
	t.Cleanup(f.server.Close)
	f.project, f.dev = f.server.AddProject("shop/web", gitlabsim.Private), f.server.AddUser(gitlabsim.User{Username: "dev"})
	f.server.Grant("shop", f.dev, gitlabsim.Developer)
	f.head = f.project.Commit("main", f.dev, "Start", gitlabsim.Files{"a": "1\n"})
	f.remote = git.Remote{URL: f.project.URL() + ".git", Token: f.dev.Token}
	return f
}

func (f forge) open(t *testing.T) *git.Repo {
	repo := must(f.cache.Open(t.Context(), "web"))
	t.Cleanup(func() { check(repo.Close()) })
	return repo
}

func TestFetch(t *testing.T) {
	t.Parallel()
	f, ctx := newForge(t, gitlabsim.Options{SubPath: "/gitlab"}), t.Context()
	dropped := f.project.Commit("topic", f.dev, "Dropped", gitlabsim.Files{"a": "2\n"})
	f.project.Branch("topic", f.dev, "main")
	tip := f.project.Commit("topic", f.dev, "Kept", gitlabsim.Files{"a": "3\n"})
	mr := f.project.OpenMergeRequest(f.dev, gitlabsim.Proposal{SourceBranch: "topic"})
	repo := f.open(t)

	equal(t, "ids", must(repo.Fetch(ctx, f.remote, mr.Ref(), dropped, "refs/heads/main", dropped)), []string{tip, dropped, f.head, dropped})
	f.server.Faults.Reset()
	must(repo.Fetch(ctx, f.remote, tip, f.head))
	equal(t, "requests for commits at hand", f.server.Faults.Calls("", ""), 0)

	f.project.Branch("topic", f.dev, dropped)
	equal(t, "after a force push", must(repo.Fetch(ctx, f.remote, mr.Ref())), []string{dropped})
	for _, missing := range []string{"refs/heads/none", strings.Repeat("1", 40)} {
		_, err := repo.Fetch(ctx, f.remote, missing)
		failsWith(t, err, git.ErrNotFound)
	}
	for name, content := range read(f.cache.Dir) {
		if strings.Contains(content, f.dev.Token) || strings.Contains(content, "Authorization") {
			t.Errorf("%s holds the token", name)
		}
	}
	f.dev.RevokeToken()
	_, err := repo.Fetch(ctx, f.remote, "refs/heads/main")
	failsWith(t, err, git.ErrRefused)
}

func TestPush(t *testing.T) {
	t.Parallel()
	f, ctx := newForge(t, gitlabsim.Options{}), t.Context()
	repo := f.open(t)
	must(repo.Fetch(ctx, f.remote, f.head))
	commit := func(message string) string {
		return must(repo.Commit(ctx, git.Commit{Tree: f.head, Parent: f.head, Message: message, Name: "Pitcrew", Email: "bot@example.test"}))
	}
	first, second, branch := commit("First"), commit("Second"), "pitcrew/сборка"

	check(repo.Push(ctx, f.remote, first, branch, ""))
	check(repo.Push(ctx, f.remote, first, branch, ""))
	failsWith(t, repo.Push(ctx, f.remote, second, branch, ""), git.ErrMoved)
	failsWith(t, repo.Push(ctx, f.remote, second, branch, f.head), git.ErrMoved)
	check(repo.Push(ctx, f.remote, second, branch, first))
	equal(t, "tip", must(repo.Tip(ctx, f.remote, branch)), second)

	err := repo.Push(ctx, f.remote, first, "main", f.head)
	if failsWith(t, err, git.ErrRefused); !strings.Contains(fmt.Sprint(err), "protected branches") {
		t.Errorf("the reason is missing from: %v", err)
	}
	if err := repo.Push(ctx, f.remote, first, "a:b", ""); err == nil {
		t.Error("pushed to an impossible name")
	}
	check(repo.DeleteBranch(ctx, f.remote, branch))
	check(repo.DeleteBranch(ctx, f.remote, branch))
	equal(t, "branches", f.project.Branches(), map[string]string{"main": f.head})
}

func TestAPushWhoseAnswerIsLostHasSucceeded(t *testing.T) {
	t.Parallel()
	f, ctx := newForge(t, gitlabsim.Options{}), t.Context()
	repo := f.open(t)
	must(repo.Fetch(ctx, f.remote, f.head))
	f.server.Faults.Add(faults.Fault{Path: "**/git-receive-pack", After: true, Drop: true, Times: 1})
	if err := repo.Push(ctx, f.remote, f.head, "topic", ""); err != nil || f.project.Branches()["topic"] != f.head {
		t.Errorf("got %v, and the branches %v", err, f.project.Branches())
	}
}

func TestAPrivateAuthority(t *testing.T) {
	t.Parallel()
	f := newForge(t, gitlabsim.Options{TLS: true})
	repo := f.open(t)
	if _, err := repo.Fetch(t.Context(), f.remote, f.head); !strings.Contains(fmt.Sprint(err), "ca_file") {
		t.Errorf("an unknown authority gave: %v", err)
	}
	f.remote.CAFile = filepath.Join(t.TempDir(), "ca.pem")
	check(os.WriteFile(f.remote.CAFile, f.server.CertificatePEM(), 0o600))
	must(repo.Fetch(t.Context(), f.remote, f.head))
}

func TestAFileOfAuthoritiesAddsToTheSystems(t *testing.T) {
	f, dir := newForge(t, gitlabsim.Options{TLS: true}), t.TempDir()
	public, private, _ := ed25519.GenerateKey(nil)
	unrelated := must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private))
	write(t, dir, files{"system": string(f.server.CertificatePEM()), "own": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: unrelated}))})
	t.Setenv("SSL_CERT_FILE", dir+"/system")
	f.remote.CAFile = dir + "/own"
	must(f.open(t).Fetch(t.Context(), f.remote, f.head))
}

func TestTheTokenStaysHome(t *testing.T) {
	t.Parallel()
	f := newForge(t, gitlabsim.Options{})
	repo := f.open(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	login := base64.StdEncoding.EncodeToString([]byte("oauth2:" + f.dev.Token))
	for _, fault := range []faults.Fault{
		{Status: http.StatusFound, Header: http.Header{"Location": {elsewhere.URL + "/web.git/info/refs?service=git-upload-pack"}}},
		{Status: http.StatusBadGateway, Header: http.Header{"Content-Type": {"text/plain"}}, Body: "you sent " + login + ", which is " + f.dev.Token},
	} {
		remove := f.server.Faults.Add(fault)
		_, err := repo.Fetch(t.Context(), f.remote, f.head)
		if said := fmt.Sprintf("%v %+v", err, f.remote); err == nil || strings.Contains(said, f.dev.Token) || strings.Contains(said, login) {
			t.Errorf("status %d gave: %s", fault.Status, said)
		}
		remove()
	}
	for _, address := range []string{t.TempDir(), "file://" + t.TempDir(), strings.Replace(f.remote.URL, "://", "://dev:secret@", 1)} {
		if _, err := repo.Fetch(t.Context(), git.Remote{URL: address}, f.head); !strings.Contains(fmt.Sprint(err), "must start with http") {
			t.Errorf("%s gave: %v", address, err)
		}
	}
}

// Go reads the proxy variables once, so this test runs in a process of its own.
func TestProxyVariables(t *testing.T) {
	t.Parallel()
	const address = "http://gitlab.example.test/shop/web.git"
	if token := os.Getenv("TOKEN_BEHIND_PROXY"); token != "" {
		repo := forge{cache: git.Cache{Dir: t.TempDir()}}.open(t)
		must(repo.Fetch(t.Context(), git.Remote{URL: address, Token: token}, "refs/heads/main"))
		return
	}
	f := newForge(t, gitlabsim.Options{}) // it answers for any host, as a proxy would
	again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	again.Env = []string{"PATH=" + os.Getenv("PATH"), "HTTP_PROXY=" + f.server.URL, "TOKEN_BEHIND_PROXY=" + f.dev.Token}
	if out, err := again.CombinedOutput(); err != nil || f.server.Faults.Calls("", "") == 0 {
		t.Errorf("nothing came through the proxy: %v\n%s", err, out)
	}
}

func TestCancelEndsAFetch(t *testing.T) {
	t.Parallel()
	f := newForge(t, gitlabsim.Options{})
	repo := f.open(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.server.Faults.Add(faults.Fault{Times: 1, Hook: cancel, Hang: true})
	_, err := repo.Fetch(ctx, f.remote, f.head)
	failsWith(t, err, context.Canceled)
	must(repo.Fetch(t.Context(), f.remote, f.head))
}

func TestCacheEvictsTheLeastRecentlyUsedThatIsIdle(t *testing.T) {
	t.Parallel()
	f, ctx := newForge(t, gitlabsim.Options{}), t.Context()
	fill := func(key string) *git.Repo {
		repo := must(f.cache.Open(ctx, key))
		must(repo.Fetch(ctx, f.remote, f.head))
		return repo
	}
	check(fill("busy").Close())
	var sizeOfOne int64
	check(filepath.Walk(f.cache.Dir, func(_ string, info fs.FileInfo, err error) error {
		sizeOfOne += info.Size()
		return err
	}))
	busy := fill("busy")
	for _, key := range []string{"used again", "forgotten", "used again"} {
		check(fill(key).Close())
	}
	f.cache.MaxBytes = 3 * sizeOfOne
	check(fill("new").Close())
	must(busy.Resolve(ctx, f.head))
	check(busy.Close())

	f.cache.MaxBytes = 0
	for key, want := range map[string]bool{"busy": true, "used again": true, "forgotten": false, "new": true} {
		repo := must(f.cache.Open(ctx, key))
		_, err := repo.Resolve(ctx, f.head)
		equal(t, key+" is kept", err == nil, want)
		check(repo.Close())
	}
}

func TestCacheIsSharedSafely(t *testing.T) {
	t.Parallel()
	f, ctx := newForge(t, gitlabsim.Options{}), t.Context()
	f.cache.MaxBytes = 1 // every Close evicts whatever it can
	var users sync.WaitGroup
	for i := range 9 {
		users.Go(func() {
			repo := must(f.cache.Open(ctx, fmt.Sprint(i%3)))
			head := must(repo.Fetch(ctx, f.remote, "refs/heads/main"))[0]
			equal(t, "content", string(must(repo.ReadFile(ctx, head, "a"))), "1\n")
			check(repo.Close())
		})
	}
	users.Wait()
}

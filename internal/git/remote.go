package git

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
)

var (
	// ErrRefused means that the server did not accept the token, or did not let it do this.
	ErrRefused = errors.New("refused")
	// ErrMoved means that a branch is not where a push expected it.
	ErrMoved = errors.New("the branch has moved")

	errUntrusted = errors.New("name the authority's certificate in ca_file")
)

// Remote is a repository served over HTTP. Redirects are not followed, so after
// a project is renamed it takes the new address. The proxy variables apply.
type Remote struct {
	URL    string
	Token  string `json:"-"`
	CAFile string // authorities to trust besides the system's; may be empty
}

// String keeps the token out of logs.
func (r Remote) String() string { return r.URL }

// talk runs a command that names the remote.
func (r Remote) talk(ctx context.Context, c command) (string, error) {
	out, err := r.talkTrusting(ctx, c, cmp.Or(r.CAFile, os.Getenv("SSL_CERT_FILE")))
	// Git trusts a file in place of the system's authorities, and the file may be there for another service.
	if errors.Is(err, errUntrusted) && r.CAFile != "" {
		return r.talkTrusting(ctx, c, os.Getenv("SSL_CERT_FILE"))
	}
	return out, err
}

func (r Remote) talkTrusting(ctx context.Context, c command, caFile string) (string, error) {
	address, err := url.Parse(r.URL)
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" || address.User != nil {
		return "", errors.New("a repository's address must start with http:// or https:// and hold no user name or password")
	}
	c.config = append(c.config, "protocol."+address.Scheme+".allow=always", "http.followRedirects=false",
		"http.lowSpeedLimit=1", "http.lowSpeedTime=300")
	login := base64.StdEncoding.EncodeToString([]byte("oauth2:" + r.Token))
	if r.Token != "" {
		c.config = append(c.config, "http.extraHeader=Authorization: Basic "+login)
	}
	if caFile != "" {
		if caFile, err = filepath.Abs(caFile); err != nil {
			return "", err
		}
		c.config = append(c.config, "http.sslCAInfo="+caFile)
	}
	// Git must take the route that the API's client takes.
	if proxy, err := http.ProxyFromEnvironment(&http.Request{URL: address}); err != nil {
		return "", err
	} else if proxy != nil {
		c.config = append(c.config, "http.proxy="+proxy.String())
	}
	out, err := c.run(ctx)
	if f, failed := errors.AsType[*failure](err); failed {
		if r.Token != "" { // a server may quote the request
			hide := strings.NewReplacer(r.Token, "[token]", login, "[token]")
			out, f.complaint = hide.Replace(out), hide.Replace(f.complaint)
		}
		err = r.diagnose(f)
	}
	return out, err
}

func (r Remote) diagnose(f *failure) error {
	said := func(words string) bool { return strings.Contains(f.complaint, words) }
	switch {
	case said("could not read Username"):
		return fmt.Errorf("%w: %s did not accept the token; check that it is current and has the api scope", ErrRefused, r.URL)
	case said("returned error: 403"):
		return fmt.Errorf("%w: %w", ErrRefused, f)
	case said("returned error: 30"):
		return fmt.Errorf("%s redirects, which is never followed with a token; use the address that it leads to: %w", r.URL, f)
	case said("not our ref"), said("couldn't find remote ref"), said("unadvertised object"), said("' not found"):
		return fmt.Errorf("%w: %w", ErrNotFound, f)
	case said("certificate"):
		return fmt.Errorf("%w; %w", f, errUntrusted)
	}
	return f
}

// Fetch gets commits with their history, and returns their ids in order. Each is
// wanted by its full id, which costs no request if it is there already, or by
// a full ref such as refs/heads/main. One that the remote lacks gives [ErrNotFound].
func (r *Repo) Fetch(ctx context.Context, from Remote, wanted ...string) ([]string, error) {
	lock := flock.New(filepath.Join(r.dir, "fetching"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	defer lock.Close()
	var refspecs []string
	ids := make([]string, len(wanted))
	for i, want := range wanted {
		if !isID(want) && (!strings.HasPrefix(want, "refs/") || strings.ContainsAny(want, ":*\n")) {
			return nil, fmt.Errorf("%q is neither the full id of a commit nor a full ref", want)
		}
		if isID(want) {
			if _, err := r.git("cat-file", "-e", want).run(ctx); err == nil {
				ids[i] = want
				continue
			}
		}
		refspecs = append(refspecs, "+"+want+":"+keptAs(want)+"\n")
		_ = os.Remove(filepath.Join(r.dir, keptAs(want)+".lock")) // left by a process that was killed
	}
	if len(refspecs) == 0 {
		return ids, nil
	}
	fetch := r.git("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin", "--end-of-options", from.URL)
	// A pack arrives whole or not at all, so a commit that is there has its history.
	fetch.config = []string{"fetch.unpackLimit=1", "gc.autoDetach=false", "maintenance.autoDetach=false"}
	if _, err := from.talk(ctx, fetch.reading(strings.Join(refspecs, ""))); err != nil {
		return nil, err
	}
	for i, want := range wanted {
		if ids[i] == "" {
			var err error
			if ids[i], err = r.git("rev-parse", "--verify", keptAs(want)+"^{commit}").line(ctx); err != nil {
				return nil, err
			}
		}
	}
	return ids, nil
}

// keptAs names the ref that holds what was fetched. Flat names cannot clash, as "a" and "a/b" would.
func keptAs(want string) string { return fmt.Sprintf("refs/fetched/%x", sha256.Sum256([]byte(want))) }

// Tip returns the commit at which a branch of the remote stands, or "" if there is no such branch.
func (r *Repo) Tip(ctx context.Context, of Remote, branch string) (string, error) {
	out, err := of.talk(ctx, r.git("ls-remote", "--heads", "--end-of-options", of.URL, "refs/heads/"+branch))
	for line := range strings.Lines(out) {
		if id, found := strings.CutSuffix(line, "\trefs/heads/"+branch+"\n"); found {
			return id, err
		}
	}
	return "", err
}

// Push sets a branch to a commit, provided that it stands at expected, or does
// not exist if that is empty; otherwise it gives [ErrMoved]. Repeating a push that succeeded succeeds.
func (r *Repo) Push(ctx context.Context, to Remote, commit, branch, expected string) error {
	if !isID(commit) {
		return fmt.Errorf("%q is not the full id of a commit", commit)
	}
	return r.push(ctx, to, commit, branch, "--force-with-lease=refs/heads/"+branch+":"+expected)
}

// DeleteBranch removes a branch from the remote. One that is gone already is no error.
func (r *Repo) DeleteBranch(ctx context.Context, from Remote, branch string) error {
	tip, err := r.Tip(ctx, from, branch)
	if err != nil || tip == "" {
		return err
	}
	return r.push(ctx, from, "", branch, "--force-with-lease=refs/heads/"+branch+":"+tip)
}

func (r *Repo) push(ctx context.Context, to Remote, commit, branch, lease string) error {
	if _, err := r.git("check-ref-format", "refs/heads/"+branch).run(ctx); saidNo(err) {
		return fmt.Errorf("%q is not a valid name for a branch", branch)
	}
	out, err := to.talk(ctx, r.git("push", "--porcelain", lease, "--end-of-options", to.URL, commit+":refs/heads/"+branch))
	if err == nil {
		return nil
	}
	// After a cut connection git sends the push again, and the server refuses what it has just done.
	switch tip, unknown := r.Tip(ctx, to, branch); {
	case unknown == nil && tip == commit:
		return nil
	case strings.Contains(out, "(failed to update ref)") && unknown != nil:
		return unknown
	case strings.Contains(out, "(stale info)"):
		return fmt.Errorf("push %s: %w", branch, ErrMoved)
	case strings.Contains(out, "[remote rejected]"):
		return fmt.Errorf("push %s: %w: %w", branch, ErrRefused, err)
	}
	return err
}

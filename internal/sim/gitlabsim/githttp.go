package gitlabsim

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	fetching = "git-upload-pack"
	pushing  = "git-receive-pack"
)

// serveGit speaks git's smart HTTP protocol. Any other address is unknown.
func (s *Server) serveGit(r *http.Request) *reply {
	address, below := strings.CutPrefix(r.URL.Path, s.options.SubPath+"/")
	name, endpoint, _ := strings.Cut(address, ".git/")
	service, advertise := endpoint, endpoint == "info/refs"
	if advertise {
		service = r.URL.Query().Get("service")
	}
	if !below || service != fetching && service != pushing || advertise == (r.Method == http.MethodPost) {
		return answer(http.StatusNotFound, object{"error": "404 Not Found"})
	}
	input, err := readBody(r)
	if err != nil {
		return plain(http.StatusBadRequest, err.Error())
	}
	p, user, refusal := s.admitGit(r, name, service)
	if refusal != nil {
		return refusal
	}
	if service == pushing && !advertise {
		return content("application/x-"+service+"-result", p.receive(user, input))
	}

	args := []string{"-c", "uploadpack.allowAnySHA1InWant=true", "-c", "uploadpack.allowFilter=true", strings.TrimPrefix(service, "git-"), "--stateless-rpc"}
	kind, greeting := "result", ""
	if advertise {
		args, kind, greeting = append(args, "--advertise-refs"), "advertisement", packet("# service="+service+"\n")+flush
	}
	// Git reports its own refusals in the stream.
	out, _ := runGitWith([]string{"GIT_PROTOCOL=" + r.Header.Get("Git-Protocol")}, p.repo.dir, input, append(args, ".")...)
	return content("application/x-"+service+"-"+kind, greeting+out)
}

func readBody(r *http.Request) (string, error) {
	var body io.Reader = r.Body
	if r.Header.Get("Content-Encoding") == "gzip" {
		var err error
		if body, err = gzip.NewReader(body); err != nil {
			return "", err
		}
	}
	all, err := io.ReadAll(body)
	return string(all), err
}

func (s *Server) admitGit(r *http.Request, name, service string) (*Project, *User, *reply) {
	defer s.lock()()
	login, token, given := r.BasicAuth()
	p, u := s.projectAt(name), s.tokens[token]
	scopes := []string{"api", "write_repository"}
	if service == fetching {
		scopes = append(scopes, "read_repository")
	}
	refuse := func(status int, why string) (*Project, *User, *reply) {
		a := plain(status, why+"\n")
		if status == http.StatusUnauthorized {
			a.header.Set("WWW-Authenticate", `Basic realm="GitLab"`)
		}
		return nil, nil, a
	}
	switch {
	case !given && service == fetching && p != nil && p.settings.Visibility == Public:
	case u == nil || login == "" || u.tokenExpired() || !u.hasScope(append(scopes, "read_repository")...):
		return refuse(http.StatusUnauthorized, "HTTP Basic: Access denied.")
	case u.state != Active:
		return refuse(http.StatusForbidden, "Your account has been "+u.state+".")
	case p == nil || !seeProject(p, u):
		return refuse(http.StatusNotFound, "The project you were looking for could not be found or you don't have permission to view it.")
	case !readCode(p, u) && service == fetching:
		return refuse(http.StatusForbidden, "You are not allowed to download code from this project.")
	case service == fetching:
	case !u.hasScope(scopes...):
		return refuse(http.StatusForbidden, "You are not allowed to upload code.")
	case p.settings.Archived:
		return refuse(http.StatusForbidden, "You can't push code to an archived project.")
	case !develop(p, u) && !slices.ContainsFunc(slices.Collect(maps.Keys(p.bySource)), func(branch string) bool { return p.pushTo(u, branch) }):
		return refuse(http.StatusForbidden, "You are not allowed to push code to this project.")
	}
	p.repo.create(p.settings.DefaultBranch)
	return p, u, nil
}

const flush = "0000"

func packet(text string) string { return fmt.Sprintf("%04x%s", len(text)+4, text) }

// refUpdate is one command of a push.
type refUpdate struct {
	from, to, ref string
	tip           *commit // nil for a deletion
}

// readPush splits a push into its commands, what the client can do, and its pack.
func readPush(input string) (updates []*refUpdate, capabilities, pack string) {
	for len(input) >= 4 {
		size, _ := strconv.ParseUint(input[:4], 16, 16)
		if size < 4 || int(size) > len(input) {
			return updates, capabilities, input[4:]
		}
		command, offered, _ := strings.Cut(input[4:size], "\x00")
		if f := strings.Fields(command); len(f) == 3 {
			updates = append(updates, &refUpdate{from: f[0], to: f[1], ref: f[2]})
		}
		input, capabilities = input[size:], capabilities+offered
	}
	return updates, capabilities, ""
}

// receive carries out a push. Like GitLab's own hook, one refusal declines all of it.
func (p *Project) receive(by *User, input string) string {
	defer p.s.lock()()
	updates, capabilities, pack := readPush(input)
	if len(updates) == 0 { // git's probe before a large push
		return ""
	}
	var objection string
	if pack != "" {
		if _, err := runGit(p.repo.dir, pack, "unpack-objects", "-q", "--strict"); err != nil {
			objection = err.Error()
		}
	}
	for _, u := range updates {
		if u.to != noSHA {
			u.tip = p.repo.learn(u.to, by)
		}
		objection = cmp.Or(objection, p.objection(by, u))
	}
	report := packet("unpack ok\n")
	for _, u := range updates {
		branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
		switch {
		case objection != "":
			report += packet("ng " + u.ref + " pre-receive hook declined\n")
			continue
		case isBranch && shaOf(p.repo.branches[branch]) != u.from:
			report += packet("ng " + u.ref + " failed to update ref\n")
			continue
		case isBranch:
			p.moveBranch(branch, by, u.tip)
		default:
			p.addTag(strings.TrimPrefix(u.ref, "refs/tags/"), by, u.tip.sha)
		}
		report += packet("ok " + u.ref + "\n")
	}
	if !strings.Contains(capabilities, "side-band") {
		return report + flush
	}
	if objection != "" {
		objection = packet("\x02GitLab: " + objection + "\n")
	}
	return objection + packet("\x01"+report+flush) + flush
}

// objection says why a user may not make an update, if so.
func (p *Project) objection(by *User, u *refUpdate) string {
	branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
	_, protected := p.protection(branch)
	before := p.repo.branches[branch]
	switch {
	case u.tip == nil && u.to != noSHA:
		return "The push does not end in a commit."
	case strings.HasPrefix(u.ref, "refs/tags/") && develop(p, by):
		if u.from != noSHA {
			return "the simulator does not implement changing a tag"
		}
	case !isBranch:
		return "You are not allowed to update " + u.ref + "."
	case u.tip == nil && branch == p.settings.DefaultBranch:
		return "The default branch of a project cannot be deleted."
	case protected && u.tip == nil:
		return "You can only delete protected branches using the web interface."
	case protected && before != nil && p.repo.mergeBase(before, u.tip) != before:
		return "You are not allowed to force push code to a protected branch on this project."
	case protected && !p.pushTo(by, branch):
		return "You are not allowed to push code to protected branches on this project."
	case !p.pushTo(by, branch):
		return "You are not allowed to push code to this project."
	}
	return ""
}

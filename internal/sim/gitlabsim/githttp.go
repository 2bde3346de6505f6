package gitlabsim

import (
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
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
	refuse := func(status int, why string) (*Project, *User, *reply) {
		a := plain(status, why+"\n")
		if status == http.StatusUnauthorized {
			a.header.Set("WWW-Authenticate", `Basic realm="GitLab"`)
		}
		return nil, nil, a
	}
	switch {
	case !given && service == fetching && p != nil && p.settings.Visibility == Public:
	case u == nil || login == "" || u.tokenExpired() || !u.hasScope("api", "write_repository", "read_repository"):
		return refuse(http.StatusUnauthorized, "HTTP Basic: Access denied.")
	case u.state != Active:
		return refuse(http.StatusForbidden, "Your account has been "+u.state+".")
	case p == nil || !seeProject(p, u):
		return refuse(http.StatusNotFound, "The project you were looking for could not be found or you don't have permission to view it.")
	case !readCode(p, u) && service == fetching:
		return refuse(http.StatusForbidden, "You are not allowed to download code from this project.")
	case service == fetching:
	case !u.hasScope("api", "write_repository"):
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

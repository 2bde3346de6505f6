package ciscript

import (
	"cmp"
	_ "embed"
	"fmt"
	"regexp"
	"strings"
)

var (
	deployName  = regexp.MustCompile(`(?i)deploy|publish|rollout|^release\b`)
	deployStage = regexp.MustCompile(`(?i)deploy|publish|^(release|prod|production|staging)$`)
	outward     = regexp.MustCompile(`(?m)(?:^|[\s;&|(/])(?:` + strings.Join([]string{
		`(?:ansible-playbook|ssh|scp|sftp|rsync|lftp|cap|semantic-release|release-cli|kaniko/executor)\s`,
		`(?:kubectl|oc|helm|helmfile|terraform|tofu|pulumi|nomad|argocd|werf)\s.*\b(?:apply|create|delete|destroy|install|patch|rollout|set|sync|up|upgrade|converge)\b`,
		`(?:docker|podman|buildah|git|helm|gem)\s+(?:image\s+)?push\b`, `--push\b`, `twine\s+upload\b`, `aws\s+s3\s`, `systemctl\s`,
		`(?:npm|yarn|pnpm|cargo|poetry|uv|mvn|mvnw|gradlew?|make|firebase|netlify|vercel|fly|serverless|gcloud|wrangler)\s.*\b(?:publish|deploy)\b`,
		`[\w-]*deploy[\w-]*\.(?:sh|py)\b`,
	}, "|") + `)`)
	rehearsal = regexp.MustCompile(`--(?:syntax-check|dry-run)\b`)
)

func deploys(step string) bool {
	for line := range strings.Lines(step) {
		if outward.MatchString(line) && (!rehearsal.MatchString(line) || strings.ContainsAny(line, ";&|")) {
			return true
		}
	}
	return false
}

//go:embed nginx.py
var nginxScript string

// NginxCheck returns a command that renders a repository's nginx configuration and has
// `nginx -t` read it. Without a template named, it takes all that look like one.
func NginxCheck(template string) string {
	// A distribution installs Ansible's libraries for its own Python, which need not be the first on PATH.
	const python = `$(python3 -c 'import jinja2, yaml' 2>/dev/null || ! test -x /usr/bin/python3 || printf /usr/bin/)python3`
	return fmt.Sprintf("%s - %q <<'END' # render the nginx configuration, then nginx -t\n%sEND", python, plain(template), nginxScript)
}

var (
	imageBuild = regexp.MustCompile(`(?:(?:docker|podman|buildah)(?: buildx| image)? (?:build|bud)|kaniko/executor)\b((?:\\\n|[^\n;&|])*)`)
	fileOption = regexp.MustCompile(`\s(?:-f|--file|--dockerfile)[ =]["']?(?:\$\{?CI_PROJECT_DIR\}?/)?([\w./-]+)`)
	context    = regexp.MustCompile(`(?:--context[ =]["']?\$\{?CI_PROJECT_DIR\}?/([\w./-]+)|\s(\.[\w./-]*|[\w.-]+/)\s*$)`)
	unplain    = regexp.MustCompile(`[^\w./ -]`)
)

// ImageCheck returns a command that builds the job's image with Buildah, which needs no
// daemon, and pushes nothing. It is empty if the job builds none.
func (j Job) ImageCheck(dockerfile string) string {
	build := imageBuild.FindStringSubmatch(strings.Join(j.Steps, "\n"))
	if build == nil {
		return ""
	}
	folder := "."
	if found := context.FindStringSubmatch(build[1]); found != nil {
		folder = cmp.Or(found[1], found[2])
	}
	if found := fileOption.FindStringSubmatch(build[1]); found != nil {
		dockerfile = found[1]
	}
	return fmt.Sprintf("_CONTAINERS_USERNS_CONFIGURED=1 unshare -Urm buildah --root /tmp/store --runroot /tmp/run --storage-driver vfs "+
		"--storage-opt vfs.ignore_chown_errors=true build --isolation chroot -f %q %q", plain(dockerfile), folder)
}

// plain drops from a path what a shell could take for more.
func plain(path string) string { return unplain.ReplaceAllString(path, "") }

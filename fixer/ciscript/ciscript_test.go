package ciscript_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pitcrew/fixer/ciscript"
	"pitcrew/internal/config"
	"pitcrew/internal/sandbox"
	"pitcrew/internal/sim/need"
)

const merged = `---
variables:
  NODE: 20
  CACHE: "$CI_PROJECT_DIR/.cache/${NODE}"
  RAW: {value: "$NODE", expand: false}
  LOOP: "a$LOOP$$"
  PATH: "$PATH:/opt"
default:
  image: {name: "node:$NODE"}
  before_script: &1 [npm ci]
build:
  script: [*1, [[npm run build]]]
alone:
  inherit: {default: false, variables: [NODE]}
  script: make
test:
  before_script: []
  services: [postgres]
  inherit: {variables: false}
  parallel: 3
  script: [jest]
cross:
  inherit: {default: [image], variables: false}
  parallel:
    matrix: [{OS: [mac]}, {OS: [linux, bsd], NODE: [18, 22]}]
  script: [make]
child:
  trigger: {include: child.yml}
`

func TestAJobGetsWhatGitLabWouldGiveIt(t *testing.T) {
	t.Parallel()
	type vars = map[string]string
	for name, want := range map[string]ciscript.Job{
		"build": {
			Steps: []string{"npm ci", "npm ci", "npm run build"}, Image: "node:20",
			Variables: vars{"NODE": "20", "CACHE": "/build/.cache/20", "RAW": "$NODE", "LOOP": "a$"},
		},
		"alone":            {Steps: []string{"make"}, Variables: vars{"NODE": "20"}},
		"test 2/3":         {Steps: []string{"jest"}, Image: "node:", Services: true, Variables: vars{"CI_NODE_INDEX": "2", "CI_NODE_TOTAL": "3"}},
		"cross: [bsd, 22]": {Steps: []string{"make"}, Image: "node:22", Variables: vars{"OS": "bsd", "NODE": "22"}},
	} {
		want.Variables["CI_PROJECT_DIR"] = "/build"
		if got, err := ciscript.Find(merged, name, vars{"CI_PROJECT_DIR": "/build"}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
	for _, name := range []string{"child", "other", "other 1/2"} {
		if _, err := ciscript.Find(merged, name, nil); !errors.Is(err, ciscript.ErrNoScript) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestDeploysAreKnown(t *testing.T) {
	t.Parallel()
	for definition, want := range map[string]bool{
		"environment: review, script: ./run": true, "stage: production, script: ./run": true, "script: ansible-playbook site.yml": true,
		"script: [make, docker push app]": true, "script: helm -n shop upgrade app .": true, "script: ./ci/deploy-web.sh": true,
		"script: npm run deploy": true, "script: helm lint --dry-run . && kubectl apply -f .": true,
		"script: ansible-playbook --syntax-check site.yml": false, "script: cargo build --release": false, "script: docker build .": false,
		"script: helm lint .": false, "script: go test ./ssh/...": false, "script: npm install && npm test": false,
	} {
		if job, err := ciscript.Find("job: {"+definition+"}", "job", nil); err != nil || job.Deploys != want {
			t.Errorf("%s: got %v, %v", definition, job.Deploys, err)
		}
	}
}

// inSandbox returns what a check prints if it fails.
func inSandbox(t *testing.T, check string, files map[string]string) string {
	t.Helper()
	need.Program(t, "bwrap")
	dir := t.TempDir()
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	var out strings.Builder
	result, err := sandbox.New(config.Default().Fix.Sandbox).Run(t.Context(), sandbox.Command{Args: []string{"sh", "-c", check}, Dir: dir}, &out)
	if err != nil {
		t.Fatal(err)
	} else if result.Passed() {
		return ""
	}
	return out.String()
}

func TestNginxIsCheckedWithoutItsHost(t *testing.T) {
	t.Parallel()
	need.Program(t, "nginx")
	need.Program(t, "ansible-playbook") // whose Python has Jinja and YAML
	const site = "server {\n listen {{ port }} ssl;\n server_name {{ from_inventory }};\n ssl_certificate /etc/shop/a.crt;\n ssl_certificate_key /etc/shop/a.key;\n" +
		" include snippets/shop.conf;\n location / {\n  %s http://api.shop.test:{{ api_port }};\n }\n}\n"
	for _, name := range []string{"", "roles/web/templates/site.j2"} {
		for directive, want := range map[string]string{"proxy_pass": "", "proxy_pas": `unknown directive "proxy_pas" in roles/web/templates/site.j2:8`} {
			files := map[string]string{"roles/web/defaults/main.yml": "port: 443\n", "roles/web/templates/site.j2": fmt.Sprintf(site, directive)}
			if got := inSandbox(t, ciscript.NginxCheck(name), files); !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s in %q: got %s", directive, name, got)
			}
		}
	}
}

func TestAnImageIsBuiltWithoutADaemon(t *testing.T) {
	t.Parallel()
	need.Program(t, "buildah")
	check := ciscript.Job{Steps: []string{"docker login", "docker build -t $IMAGE \\\n -f web/prod.Dockerfile web/ && docker push $IMAGE"}}.ImageCheck("Dockerfile")
	files := map[string]string{"web/prod.Dockerfile": "FROM scratch\nCOPY index.html /\n"}
	if got := inSandbox(t, check, files); !strings.Contains(got, "index.html") {
		t.Errorf("without the file: %s", got)
	}
	files["web/index.html"] = "shop"
	if got := inSandbox(t, check, files); got != "" {
		t.Errorf("with the file: %s", got)
	}
}

func FuzzFind(f *testing.F) {
	for _, name := range []string{"build", "test 2/3", "cross: [bsd, 22]"} {
		f.Add(merged, name)
	}
	f.Add("a: {script: &x [*x, *x, b]}", "a")
	f.Fuzz(func(t *testing.T, merged, name string) {
		if job, err := ciscript.Find(merged, name, nil); err == nil && len(job.Steps) == 0 {
			t.Error("a job without a step")
		}
	})
}

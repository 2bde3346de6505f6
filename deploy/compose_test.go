package deploy_test

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

func TestComposeGivesTheServerItsSettings(t *testing.T) {
	t.Parallel()
	dir, password := t.TempDir(), rand.Text()
	if err := os.CopyFS(dir, os.DirFS("compose")); err != nil {
		t.Fatal(err)
	}
	example := read(t, "compose/env.example")
	write(t, filepath.Join(dir, ".env"), example)
	if out, err := try(t, dir, "docker-compose", "config"); err == nil || !strings.Contains(out, "set it in .env") {
		t.Errorf("with no passwords:\n%s", out)
	}

	write(t, filepath.Join(dir, ".env"), strings.NewReplacer("PASSWORD=", "PASSWORD="+password, "TOKEN=", "TOKEN="+rand.Text()).Replace(example))
	for files, fixes := range map[string]bool{"-f compose.yml": false, "-f compose.yml -f sandbox.yml": true} {
		var project struct {
			Services map[string]struct {
				Environment map[string]string
				Ports       []struct {
					HostIP string `yaml:"host_ip"`
				}
				Security []string `yaml:"security_opt"`
			}
		}
		if err := yaml.Unmarshal([]byte(run(t, dir, "docker-compose", strings.Fields(files+" config")...)), &project); err != nil {
			t.Fatal(err)
		}
		server := project.Services["pitcrew"]
		cfg := load(t, read(t, "compose/pitcrew.example.yml"), server.Environment)
		if cfg.NeedGitLab() != nil || cfg.NeedMattermost() != nil || !strings.Contains(string(cfg.Database.URL), password) || !strings.Contains(string(cfg.Mongo.URL), password) {
			t.Errorf("%s: the settings have not arrived: %v", files, server.Environment)
		}
		if options := strings.Join(server.Security, " "); cfg.Fix.Enabled != fixes || strings.Contains(options, "unconfined") != fixes || !strings.Contains(options, "no-new-privileges") {
			t.Errorf("%s: fix.enabled is %v under %s", files, cfg.Fix.Enabled, options)
		}
		for name, service := range project.Services {
			if len(service.Ports) > 0 && (name != "pitcrew" || service.Ports[0].HostIP != "127.0.0.1") {
				t.Errorf("%s can be reached at %v", name, service.Ports)
			}
		}
	}
}

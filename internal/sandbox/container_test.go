package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pitcrew/internal/config"
	"pitcrew/internal/sim/need"
)

// podman returns a sandbox whose image is made of a few of this machine's programs, in a store of the test's own.
func podman(t *testing.T, hosts ...config.Host) *Sandbox {
	t.Helper()
	need.Program(t, "podman")
	need.Program(t, "runc")
	dir := t.TempDir()
	// Podman's default ulimits are more than some machines allow, not all have systemd, and crun refuses hybrid cgroups.
	write(t, filepath.Join(dir, "containers.conf"), fmt.Sprintf("[containers]\ndefault_ulimits = [\"nofile=1024:1024\", \"nproc=4096:4096\"]\n"+
		"[engine]\nruntime = \"runc\"\ncgroup_manager = \"cgroupfs\"\nevents_logger = \"none\"\ntmp_dir = \"%s/tmp\"\n", dir))
	write(t, filepath.Join(dir, "storage.conf"), fmt.Sprintf("[storage]\ndriver = \"vfs\"\ngraphroot = \"%[1]s/root\"\nrunroot = \"%[1]s/run\"\nrootless_storage_path = \"%[1]s/root\"\n", dir))
	t.Setenv("CONTAINERS_CONF", filepath.Join(dir, "containers.conf"))
	t.Setenv("CONTAINERS_STORAGE_CONF", filepath.Join(dir, "storage.conf"))
	settings := config.Default().Fix.Sandbox
	settings.Engine, settings.Image, settings.Hosts = config.Podman, "localhost/shell", hosts
	s := New(settings)
	if err := s.Check(t.Context()); err != nil {
		need.Missing(t, err.Error())
	}
	const build = `programs=$(ls /usr/bin/{sh,bash,sleep,setsid,flock,cat})
		tar -chf - $programs $(ldd $programs | grep -o '/[^ :]*\.so[^ ]*' | sort -u) | podman import --change ENV=PATH=/usr/bin - localhost/shell`
	if out, err := exec.CommandContext(t.Context(), "bash", "-ec", build).CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	t.Cleanup(func() { // without root, only Podman can remove an image's files
		if out, err := exec.CommandContext(context.WithoutCancel(t.Context()), "podman", "rmi", "--force", settings.Image).CombinedOutput(); err != nil {
			t.Errorf("%v:\n%s", err, out)
		}
	})
	return s
}

func TestPodman(t *testing.T) {
	t.Setenv("HOST_ONLY", "set")
	mirror := serveFiles(t, httptest.NewServer, map[string][]byte{"/": []byte("served")})
	s := podman(t, mirror.host)
	checkWalls(t, s)
	checkCancel(t, s)
	checkConversation(t, s)
	fetch := fmt.Sprintf(`exec 3<>/dev/tcp/127.0.0.1/%s; printf 'GET %s/ HTTP/1.0\r\n\r\n' >&3; cat <&3`, proxyPort, mirror.URL)
	if out := passes(t, s, shell(t.TempDir(), fetch)); !strings.HasSuffix(out, "served") {
		t.Errorf("through the proxy:\n%s", out)
	}
}

func TestARepositoryCannotNameJustAnyImage(t *testing.T) {
	t.Parallel()
	open, listed := New(config.Sandbox{}), New(config.Sandbox{Image: "debian:12", Images: []string{"golang:*", "registry.example.test/ci/**"}})
	for _, test := range []struct {
		s           *Sandbox
		named, want string
	}{
		{open, "node:20-alpine", "node:20-alpine"}, {open, "", ""}, {open, "--privileged", ""}, {open, "dir:/srv/images", ""}, {open, "$IMAGE", ""},
		{listed, "", "debian:12"}, {listed, "golang:1.26", "golang:1.26"}, {listed, "registry.example.test/ci/a/b:1", "registry.example.test/ci/a/b:1"},
		{listed, "registry.example.test/payroll:1", ""},
	} {
		if got, err := test.s.image(test.named); got != test.want || errors.Is(err, ErrUnavailable) != (test.want == "") {
			t.Errorf("%q: got %q, %v", test.named, got, err)
		}
	}
}

// Package need lets a test ask for a program or server that may be missing.
// Without it the test skips and says why; under `make test-all` it fails.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name+" is not installed")
	}
	return path
}

// Server returns the address in an environment variable.
func Server(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		Missing(t, variable+" is not set")
	}
	return address
}

// Optional returns the address of a server that not even `make test-all` provides.
func Optional(t testing.TB, variable string) string {
	t.Helper()
	address := os.Getenv(variable)
	if address == "" {
		t.Skipf("set %s to try a server of your own", variable)
	}
	return address
}

// Missing ends a test that cannot run on this machine.
func Missing(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("PITCREW_TEST_NO_SKIP") != "" {
		t.Fatalf("%s, and skipping is forbidden", reason)
	}
	t.Skipf("%s; `make test-all` provides it", reason)
}

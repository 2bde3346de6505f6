package deploy_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"pitcrew/internal/sim/need"
)

func TestSystemdAcceptsTheUnitAndRatesItSafe(t *testing.T) {
	t.Parallel()
	// It wants the program to be there.
	text := strings.ReplaceAll(read(t, "systemd/pitcrew.service"), "/usr/local/bin/pitcrew", need.Program(t, "true"))
	// Exposure runs from 0 to 100.
	for dropIn, most := range map[string]string{"": "20", read(t, "systemd/sandbox.conf"): "35"} {
		unit := write(t, filepath.Join(t.TempDir(), "pitcrew.service"), text)
		write(t, unit+".d/sandbox.conf", dropIn)
		// A line that it does not understand is only a warning.
		out, err := exec.CommandContext(t.Context(), need.Program(t, "systemd-analyze"), "verify", unit).CombinedOutput()
		if err != nil || strings.Contains(string(out), "pitcrew.service") {
			t.Errorf("%v\n%s", err, out)
		}
		report := strings.TrimSpace(run(t, "", "systemd-analyze", "security", "--offline=true", "--threshold", most, unit))
		t.Log(report[strings.LastIndex(report, "\n")+1:])
	}
}

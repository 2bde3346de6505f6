package pitcrew

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers go from the bottom up. A package may import its own folder and those below.
var layers = map[string]int{"parsers": 0, "internal": 1, "fixer": 2, "reviewer": 2, "reminders": 2, "bot": 3, "cmd": 4, "scripts": 4}

var drivers = []string{"github.com/jackc/pgx", "modernc.org/sqlite", "go.mongodb.org/"}

func list(t *testing.T, args ...string) []string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "go", append([]string{"list"}, args...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

func TestImportsGoOneWay(t *testing.T) {
	for _, line := range list(t, "-f", `{{range .Imports}}{{$.ImportPath}} {{.}}{{"\n"}}{{end}}`, "./...") {
		from, to, _ := strings.Cut(strings.TrimPrefix(line, "pitcrew/"), " ")
		isDriver := slices.ContainsFunc(drivers, func(driver string) bool { return strings.HasPrefix(to, driver) })
		if isDriver && !strings.HasPrefix(from, "internal/store") {
			t.Errorf("%s imports the driver %s", from, to)
		}
		to, ours := strings.CutPrefix(to, "pitcrew/")
		if !ours {
			continue
		}
		fromPath, toPath := strings.Split(from, "/"), strings.Split(to, "/")
		layer, known := layers[fromPath[0]]
		downwards := known && (fromPath[0] == toPath[0] || layers[toPath[0]] < layer)
		// The folders in bot are features too, but for the stage, which runs them all.
		betweenFeatures := fromPath[0] == "bot" && toPath[0] == "bot" && len(fromPath) > 1 && fromPath[1] != "stage" &&
			(len(toPath) == 1 || toPath[1] != fromPath[1])
		if !downwards || betweenFeatures || strings.HasPrefix(from, "bot/") && fromPath[1] != "stage" && layers[toPath[0]] == 2 {
			t.Errorf("%s imports %s", from, to)
		}
	}
}

func TestTheBinaryHoldsNoSimulator(t *testing.T) {
	for _, dependency := range list(t, "-deps", "./cmd/pitcrew") {
		if strings.HasPrefix(dependency, "pitcrew/internal/sim") {
			t.Errorf("pitcrew is built with %s", dependency)
		}
	}
}

package deploy_test

import (
	"slices"
	"strings"
	"testing"
)

func TestTheImagesBuildIsGivenEachPackage(t *testing.T) {
	t.Parallel()
	rules := strings.Split(read(t, "../.dockerignore"), "\n")
	for dependency := range strings.FieldsSeq(run(t, "..", "go", "list", "-deps", "./cmd/pitcrew")) {
		path, ours := strings.CutPrefix(dependency, "pitcrew/")
		if ours && !slices.ContainsFunc(rules, func(rule string) bool { return strings.HasPrefix("!"+path+"/", rule+"/") }) {
			t.Errorf(".dockerignore leaves out %s", path)
		}
	}
}

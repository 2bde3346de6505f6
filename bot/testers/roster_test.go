package testers

import (
	"strings"
	"testing"
)

func FuzzSplitNames(f *testing.F) {
	f.Add("@One, two and @t.hree. to shop/web")
	f.Add("shop/web @@ a/b")
	f.Fuzz(func(t *testing.T, args string) {
		project, names, ok := splitNames(args)
		if ok != (len(names) > 0) || !strings.Contains(args, project) {
			t.Errorf("%q gives %q, %q, %v", args, project, names, ok)
		}
		for _, name := range names {
			if name == "" || strings.Trim(string(name), "abcdefghijklmnopqrstuvwxyz0123456789._-") != "" {
				t.Errorf("%q gives the name %q", args, name)
			}
		}
	})
}

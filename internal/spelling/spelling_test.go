package spelling

import "testing"

func TestNearest(t *testing.T) {
	for word, want := range map[string]struct {
		nearest string
		typo    bool
	}{
		"hlep": {"help", true}, "wacth": {"watch", true}, "retry": {"retry", true},
		"hi": {"help", false}, "watching": {"watch", false},
	} {
		if nearest, typo := Nearest(word, []string{"help", "watch", "retry"}); nearest != want.nearest || typo != want.typo {
			t.Errorf("%s: got %s, %v", word, nearest, typo)
		}
	}
}

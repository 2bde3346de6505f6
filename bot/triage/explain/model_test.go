package explain

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pitcrew/internal/llm"
	"pitcrew/parsers/evidence"
	"pitcrew/parsers/signatures"
)

const cause = "error: the feature `ranges` is stable"

func reworded(t *testing.T, owner signatures.Owner, written modelAnswer) (f Failure, taken bool) {
	t.Helper()
	f.Owner, f.Advice.Developer = owner, []string{"The rules' step."}
	f.Lines = []evidence.Line{{Number: 7, Text: cause}, {Number: 8, Text: "Build failed."}}
	written.Summary = "A lint fails."
	text, err := json.Marshal(written)
	if err != nil {
		t.Fatal(err)
	}
	taken = f.Reword(llm.Exchange{Answer: llm.Answer{Text: string(text)}})
	return f, taken
}

func TestAQuoteShowsTheLineAsTheLogHasIt(t *testing.T) {
	for quote, found := range map[string]bool{
		cause:                             true,
		"The feature `ranges` is stable.": true,
		`"error:  the feature…"`:          true,
		"the feature `ranges` is gone":    false,
		"error":                           false,
		"...":                             false,
	} {
		f, taken := reworded(t, signatures.Developer, modelAnswer{Quotes: []string{quote}})
		if taken != found || found && f.Evidence[0].Text != cause {
			t.Errorf("%q: taken %v, showing %v", quote, taken, f.Evidence)
		}
	}
}

func TestOnlyUsefulAdviceIsTaken(t *testing.T) {
	type advice = signatures.Advice
	for name, c := range map[string]struct {
		owner         signatures.Owner
		written, want advice
	}{
		"a second party is blamed": {
			signatures.Developer,
			advice{Developer: []string{"Remove it."}, Infrastructure: []string{"The runner is at fault."}},
			advice{Developer: []string{"Remove it."}},
		},
		"both have something to do": {
			signatures.Infrastructure,
			advice{Developer: []string{"Retry.", "Retry."}, Infrastructure: []string{"Free the disk."}},
			advice{Developer: []string{"Retry."}, Infrastructure: []string{"Free the disk."}},
		},
		"the log is echoed": {
			signatures.Developer,
			advice{Developer: []string{"build failed"}},
			advice{Developer: []string{"The rules' step."}},
		},
	} {
		f, _ := reworded(t, c.owner, modelAnswer{Quotes: []string{cause}, Developer: c.written.Developer, Infrastructure: c.written.Infrastructure})
		if diff := cmp.Diff(c.want, f.Advice); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

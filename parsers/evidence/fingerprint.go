package evidence

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// causes returns the suspects that a fingerprint rests on. It goes by weight,
// not by rank, since parallel work prints the same lines in another order.
func (r *ranking) causes(suspects []int) []int {
	specific, best := []int{}, 0.0
	for _, i := range suspects {
		if l := &r.lines[i]; l.weight >= proseScore && (!l.signs.any(generic) || l.signs.any(bare) && r.placeOf(i) >= 0) {
			specific, best = append(specific, i), max(best, l.weight)
		}
	}
	return slices.DeleteFunc(specific, func(i int) bool { return r.lines[i].weight < 0.7*best })
}

// message returns the lines that say what line i only announces.
func (r *ranking) message(i int) []int {
	l := &r.lines[i]
	return slices.DeleteFunc(r.details(i), func(j int) bool {
		announced := j == i+1 && (l.text[len(l.text)-1] == ':' || l.signs.any(verdict))
		return !announced && !r.lines[j].signs.any(assertion)
	})
}

// fingerprint hashes the causes, with their messages and files.
func (r *ranking) fingerprint(causes []int, command, checkout string) string {
	var parts []string
	for _, i := range causes {
		for _, j := range append(r.message(i), i) {
			parts = append(parts, mask(r.lines[j].safe))
		}
		if at := r.placeOf(i); at >= 0 {
			where, _ := r.location(at, checkout)
			parts = append(parts, mask(path.Base(where.Path)))
		}
		if r.lines[i].standing < failedStep { // it may be noise that every run prints
			parts = append(parts, mask(command))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	slices.Sort(parts)
	sum := sha256.Sum256([]byte(strings.Join(slices.Compact(parts), "\n")))
	return hex.EncodeToString(sum[:12])
}

// changing matches what differs between two runs of one failure. Its group
// holds the numbers that do tell failures apart: error codes and statuses.
var changing = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(strings.Join([]string{
		`(\b[A-Z]{1,7}-?\d{3,5}(?:-\d{4,})?\b|(?i:\b(?:http|status|code|error|signal)\b[: ]{1,2}\d{1,3}\b(?:[^.:\d]|$)))`,
		`(?:/tmp|/var/folders|\\Temp)[/\\][^\s/\\:'"]+`,
		`\B(?:/[\w.@+-]+){2,}/`, // the folders of an absolute path
		`\b(?:runner|pod)s?[-/][\w-]+`,
		`\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\b`,
		`\b[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}\b`,
		`\b[[:xdigit:]]{7,}\b`,
		`\[[[:xdigit:]:]{7,}\]`,
		`\b\d[\d.:]*(?: ?(?:ms|s|sec|seconds?|min|minutes?)\b|[[:alnum:]]*)`,
		`\d[[:alnum:]]{4,}`,
	}, "|"))
})

func mask(text string) string {
	plain := withoutCaretColours([]byte(clip(text, suspectWidth)))
	plain = changing().ReplaceAll(plain[prefixLength(plain):], []byte("$1"))
	return strings.Join(strings.Fields(string(plain)), "")
}

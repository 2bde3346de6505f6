package reviewtest

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"pitcrew/internal/sim/modelsim"
)

var (
	criterionHeading = regexp.MustCompile(`(?m)^## (\S+)$`)
	fileHeading      = regexp.MustCompile(`(?m)^File: (.+)$`)
)

// Investigates reports whether a request is for a criterion's evidence.
func Investigates(request modelsim.Request) bool {
	return strings.Contains(request.Messages[1].Text, "\n# Your checklist\n")
}

// groundwork answers the requests that come before any finding: the survey, the filters and the evidence.
func (s Script) groundwork(step string, request modelsim.Request) (_ modelsim.Reply, answered bool) {
	text, prompt := "", request.Messages[1].Text
	switch {
	case step == "survey":
		text = `{"purpose":"A shop.","conventions":["Money is in cents."],"pitfalls":[]}`
	case step == "prepare":
		text = `{"queries":["cache map","price total","lookup"],"checklist":["Where is it?","Is it right?"]}`
	case step == "relevance" && s.Foreign != "" && strings.Contains(prompt, s.Foreign):
		text = `{"reasoning":"There is none of that here.","seen":"unrelated"}`
	case step == "relevance":
		text = `{"reasoning":"It has that.","seen":"met"}`
	case step == "pairs":
		text = s.pairs(prompt)
	case Investigates(request):
		text = `{"evidence":[{"item":1,"found":"It is in the diff."},{"item":2,"found":"I have read it."}]}`
	}
	return modelsim.Reply{Text: text}, text != ""
}

func (s Script) pairs(prompt string) string {
	type row struct {
		Path     string   `json:"path"`
		Criteria []string `json:"criteria"`
	}
	var rows []row
	for _, file := range fileHeading.FindAllStringSubmatch(prompt, -1) {
		r := row{file[1], []string{}}
		for _, criterion := range criterionHeading.FindAllStringSubmatch(prompt, -1) {
			if !slices.Contains(s.Unrelated, r.Path) {
				r.Criteria = append(r.Criteria, criterion[1])
			}
		}
		rows = append(rows, r)
	}
	text, _ := json.Marshal(map[string][]row{"files": rows})
	return string(text)
}

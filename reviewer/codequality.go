package reviewer

import (
	"encoding/json"

	"pitcrew/internal/config"
)

// CodeQuality returns the prominent findings as GitLab's Code Quality report.
func (r Report) CodeQuality() ([]byte, error) {
	type issue struct {
		Description string `json:"description"`
		Check       string `json:"check_name"`
		Fingerprint string `json:"fingerprint"`
		Severity    string `json:"severity"`
		Location    struct {
			Path  string `json:"path"`
			Lines struct {
				Begin int `json:"begin"`
			} `json:"lines"`
		} `json:"location"`
	}
	severities := map[config.Priority]string{config.P0: "blocker", config.P1: "major", config.P2: "minor", config.P3: "info"}
	issues := []issue{}
	for _, f := range r.Findings {
		if r.Prominent(f) {
			i := issue{Description: f.Title, Check: f.Check, Fingerprint: f.ID, Severity: severities[f.Priority]}
			i.Location.Path, i.Location.Lines.Begin = f.Path, max(f.Line, 1)
			if f.Removed && f.Anchor != nil {
				i.Location.Lines.Begin = max(f.Anchor.First.New, 1) // the report knows only the new file
			}
			issues = append(issues, i)
		}
	}
	return json.MarshalIndent(issues, "", "  ")
}

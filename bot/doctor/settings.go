package doctor

import (
	"regexp"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/services"
)

// Settings turns what config.Load has returned into findings, one for each problem.
func Settings(cfg config.Config, problems error) (findings []Finding) {
	switch {
	case problems != nil:
		named := regexp.MustCompile(`^([a-z_.]+) \(PITCREW_`)
		for problem := range strings.Lines(services.Redactor(cfg).Text(problems.Error())) {
			f := failed("%s", brief(problem)).mend("", "Correct it; docs/settings.md describes each setting.")
			if match := named.FindStringSubmatch(problem); match != nil {
				f.Setting = match[1]
			}
			findings = append(findings, f)
		}
	case cfg.Source == "":
		findings = append(findings, ok("from the environment alone, as there is no %s here and no --config", config.DefaultFile))
	default:
		findings = append(findings, ok("from %s and the environment", cfg.Source))
	}
	for i := range findings {
		findings[i].Check = "Settings"
	}
	return findings
}

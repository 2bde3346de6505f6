package redact

import (
	"regexp"
	"strings"
	"testing"

	"github.com/betterleaks/betterleaks/config"
	"github.com/pelletier/go-toml/v2"
)

// The index is cut from the rule set's text without parsing it, so a new release may break it silently.
func TestVendorIndexMatchesTheRuleSet(t *testing.T) {
	t.Parallel()
	var set struct {
		Rules []struct {
			ID, Regex, Path string
			Keywords        []string
			SkipReport      bool
		}
	}
	if err := toml.Unmarshal([]byte(config.DefaultConfig), &set); err != nil || len(set.Rules) < 400 {
		t.Fatalf("%d rules, error %v", len(set.Rules), err)
	}
	indexed := map[[2]string]*regexp.Regexp{}
	for _, rules := range vendorRules() {
		for _, rule := range rules {
			indexed[[2]string{rule.id, rule.keyword}] = rule.pattern()
		}
	}
	for _, rule := range set.Rules {
		if rule.Path != "" || rule.SkipReport || hasAnyPrefix(rule.ID, "generic-", "curl-") {
			continue
		}
		for _, keyword := range rule.Keywords {
			if pattern := indexed[[2]string{rule.ID, strings.ToLower(keyword)}]; pattern == nil || pattern.String() != rule.Regex {
				t.Errorf("%s is not found by %q", rule.ID, keyword)
			}
		}
	}
}

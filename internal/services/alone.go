package services

import (
	"maps"
	"slices"

	"pitcrew/internal/config"
	"pitcrew/internal/llm"
)

// A LoneModel is a configured model without the fallbacks that would hide its faults.
type LoneModel struct {
	*llm.Chain
	// Key is where its settings stand: "llm", or "llm.models.NAME".
	Key      string
	Disabled bool
}

// LoneModels returns each model that answers questions, the main one first.
func (s Services) LoneModels() []LoneModel {
	byKey := map[string]LoneModel{}
	for name, m := range plan(s.Config.LLM).Models {
		if name != string(config.EmbeddingsAlias) {
			router := llm.NewRouter(llm.Plan{Models: map[string]llm.Model{name: m}, Default: []string{name}}, s.Transport.HTTP, s.Redactor.Text)
			byKey[m.ModelKey] = LoneModel{Chain: router.For(llm.Explain), Key: m.ModelKey, Disabled: m.Disabled}
		}
	}
	var models []LoneModel
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		models = append(models, byKey[key])
	}
	return models
}

package config

import (
	"errors"
	"time"
)

// LLM is an OpenAI-compatible model server. Without one, rules answer alone.
type LLM struct {
	URL             URL           `yaml:"url"`
	Model           string        `yaml:"model"`
	Key             Secret        `yaml:"key"`
	Language        string        `yaml:"language"`
	MaxTokens       int           `yaml:"max_tokens"`
	TokenLimitField string        `yaml:"token_limit_field"`
	Timeout         time.Duration `yaml:"timeout"`
}

func defaultLLM() LLM { return LLM{Language: "English", Timeout: 2 * time.Minute} }

func (c LLM) validate() error {
	return errors.Join(
		refuse(c.URL != "" && c.Model == "", "llm.model", "is needed with llm.url: name a model that the server has"),
		refuse(c.URL == "" && c.Model != "", "llm.url", "is needed with llm.model: Pitcrew has no default address"),
		refuse(c.TokenLimitField != "" && c.TokenLimitField != "max_tokens" && c.TokenLimitField != "max_completion_tokens",
			"llm.token_limit_field", "must be max_tokens or max_completion_tokens"),
		refuse(c.MaxTokens < 0, "llm.max_tokens", "must not be negative"),
		refuse(c.Timeout < time.Second || c.Timeout > 8*time.Minute, "llm.timeout", "must be from 1s to 8m"),
	)
}

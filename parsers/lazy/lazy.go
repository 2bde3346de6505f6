// Package lazy keeps the program's own patterns and tables out of its start-up:
// each is built when it is first used. One that is malformed panics then.
package lazy

import (
	"regexp"
	"sync"

	"go.yaml.in/yaml/v3"
)

// Regexp compiles a pattern on first use.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// YAML decodes an embedded file on first use.
func YAML[T any](file []byte) func() T {
	return sync.OnceValue(func() (value T) {
		if err := yaml.Unmarshal(file, &value); err != nil {
			panic(err)
		}
		return value
	})
}

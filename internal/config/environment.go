package config

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pitcrew/internal/spelling"
)

const variablePrefix = "PITCREW_"

// variable returns the environment variable for a dotted key.
func variable(key string) string {
	return variablePrefix + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

func applyEnvironment(environ []string, settings reflect.Value) error {
	keys := map[string]string{}
	for _, key := range keysOf(settings.Type()) {
		keys[variable(key)] = key
	}
	var problems []error
	for _, entry := range environ {
		name, text, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, variablePrefix) || strings.TrimSpace(text) == "" {
			continue
		}
		if key, known := keys[name]; known {
			problems = append(problems, applyVariable(name, key, text, settings))
		} else if nearest, typo := spelling.Nearest(name, slices.Sorted(maps.Keys(keys))); typo {
			// Only near misses are refused: Kubernetes sets PITCREW_PORT and others for a service of that name.
			problems = append(problems, fmt.Errorf("unknown variable %s; the nearest valid one is %s", name, nearest))
		}
	}
	return errors.Join(problems...)
}

func applyVariable(name, key, text string, settings reflect.Value) error {
	d := decoder{source: name, inline: true}
	settings, f := lookUp(settings, key)
	list := settings.Kind() == reflect.Slice && !strings.HasPrefix(text, "[")
	if settings.Type() == reflect.TypeFor[[]*regexp.Regexp]() { // where a bracket may open a class of characters
		list = !strings.HasPrefix(text, `["`) && !strings.HasPrefix(text, `['`)
	}
	switch {
	case f.fromFile:
		return d.secretFile(literal(text, 0), settings, key)
	case settings.Kind() == reflect.String || list:
		return d.value(literal(text, 0), settings, key)
	}
	var document, rest yaml.Node
	stream := yaml.NewDecoder(strings.NewReader(text))
	if stream.Decode(&document) != nil || !errors.Is(stream.Decode(&rest), io.EOF) {
		return fmt.Errorf("%s must be a YAML value, such as [a, b] or {key: value}", name)
	}
	return d.value(document.Content[0], settings, key)
}

// lookUp returns the setting under a dotted key.
func lookUp(settings reflect.Value, key string) (setting reflect.Value, f field) {
	for part := range strings.SplitSeq(key, ".") {
		f = fieldsOf(settings.Type())[part]
		settings = settings.Field(f.index)
	}
	return settings, f
}

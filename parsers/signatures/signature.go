package signatures

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// role is the part that a message plays in a failure.
type role string

const (
	root    role = "root"    // a fault around the job, which makes other errors follow
	cause   role = "cause"   // says what is wrong
	effect  role = "effect"  // says that something is missing, which a fault may have brought about
	hint    role = "hint"    // says what is wrong in a form that many tools share
	symptom role = "symptom" // says only that something failed
)

// roles lists the roles, strongest first.
var roles = []role{root, cause, effect, hint, symptom}

func (r role) rank() int { return slices.Index(roles, r) }

// patternLines holds one pattern a line, which spares authors the quoting of regular expressions.
type patternLines string

// definition is a signature as it is written.
type definition struct {
	ID              string       `yaml:"id"`
	Match           patternLines `yaml:"match"`
	Command         patternLines `yaml:"command"`
	Reasons         []string     `yaml:"reasons"`
	Next            patternLines `yaml:"next"`
	Given           patternLines `yaml:"given"`
	Unless          patternLines `yaml:"unless"`
	Above           patternLines `yaml:"above"`
	Below           patternLines `yaml:"below"`
	Owner           Owner        `yaml:"owner"`
	Category        Category     `yaml:"category"`
	Role            role         `yaml:"role"`
	Summary         string       `yaml:"summary"`
	Advice          Advice       `yaml:"advice"`
	Examples        []example    `yaml:"examples"`
	Counterexamples []example    `yaml:"counterexamples"`
}

// example is a log that a signature must decide, or as a counterexample must not.
type example struct {
	Log     string `yaml:"log"`
	Reason  string `yaml:"reason"`
	Summary string `yaml:"summary"`
}

// signature is a definition that is ready to match.
type signature struct {
	definition
	match, command, next, given, unless, above, below patterns
}

func newSignature(d definition) *signature {
	d.Owner, d.Category, d.Role = normalised(d.Owner), normalised(d.Category), cmp.Or(normalised(d.Role), cause)
	for i, reason := range d.Reasons {
		d.Reasons[i] = normalised(reason)
	}
	return &signature{
		definition: d,
		match:      newPatterns(d.Match),
		command:    newPatterns(d.Command),
		given:      newPatterns(d.Given),
		next:       newPatterns(d.Next),
		unless:     newPatterns(d.Unless),
		above:      newPatterns(d.Above),
		below:      newPatterns(d.Below),
	}
}

func (s *signature) patterns() patterns {
	return slices.Concat(s.match, s.command, s.next, s.given, s.unless, s.above, s.below)
}

func normalised[T ~string](word T) T { return T(strings.ToLower(strings.TrimSpace(string(word)))) }

// Limits on one signature.
const (
	maxSentence = 300 // characters in a summary or a step of advice
	maxSteps    = 2
	maxExamples = 10
	maxPatterns = 50
)

var idShape = regexp.MustCompile(`^\w[\w.-]{0,63}$`)

// validate finds what is wrong with a signature, short of running its examples.
func (s *signature) validate() error {
	switch {
	case !idShape.MatchString(s.ID):
		return errors.New(`give it an "id" of at most 64 letters, digits, dots and dashes`)
	case min(len(s.match), 1)+min(len(s.command), 1)+min(len(s.Reasons), 1) != 1:
		return errors.New(`give it one of "match" (patterns for a log line), "command" (patterns for the failing command) and "reasons" (GitLab failure reasons)`)
	case len(s.match) == 0 && len(s.patterns()) > len(s.command):
		return errors.New(`"next", "given", "unless", "above" and "below" look around a line: use them with "match", or remove them`)
	case strings.TrimSpace(s.Summary) == "":
		return errors.New(`give it a "summary": one sentence that names the cause`)
	case len(s.Advice.Developer) > maxSteps || len(s.Advice.Infrastructure) > maxSteps:
		return fmt.Errorf("its advice is too long: keep %d steps for each side", maxSteps)
	case len(s.patterns()) > maxPatterns:
		return fmt.Errorf("it has more than %d patterns: split it", maxPatterns)
	case len(s.Examples)+len(s.Counterexamples) > maxExamples:
		return fmt.Errorf("it has too many examples: keep %d, counterexamples included", maxExamples)
	}
	if err := cmp.Or(oneOf("owner", s.Owner, owners), oneOf("category", s.Category, categories), oneOf("role", s.Role, roles)); err != nil {
		return err
	}
	captured := []string{hostValue, suspectValue, commandValue}
	for _, p := range s.patterns() {
		if err := p.validate(); err != nil {
			return err
		}
		captured = append(captured, p.regexp().SubexpNames()...)
	}
	for _, text := range slices.Concat([]string{s.Summary}, s.Advice.Developer, s.Advice.Infrastructure) {
		if err := validateTemplate(text, captured); err != nil {
			return err
		}
	}
	return nil
}

func oneOf[T ~string](key string, value T, allowed []T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q: use one of %q", key, value, allowed)
}

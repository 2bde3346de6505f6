package signatures

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// parsedBuiltin reads the built-in files as strictly as a project's own.
func parsedBuiltin(t testing.TB) []written {
	t.Helper()
	names, err := fs.Glob(files, "catalogue/*.yml")
	if err != nil {
		t.Fatal(err)
	}
	var all []written
	for _, name := range names {
		data, err := files.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		signatures, err := parse(data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		all = append(all, signatures...)
	}
	return all
}

func TestBuiltinExamples(t *testing.T) {
	t.Parallel()
	for _, s := range parsedBuiltin(t) {
		if len(s.Examples) == 0 || len(s.Advice.Developer)+len(s.Advice.Infrastructure) == 0 {
			t.Errorf("%s needs an example and advice", s.ID)
		}
		if err := Builtin().checkExamples(s.signature, testRedactor()); err != nil {
			t.Errorf("%s: %v", s.ID, err)
		}
	}
}

// A pattern without a literal is compiled for every log and run on every line.
func TestEveryBuiltinPatternCanBeRuledOutCheaply(t *testing.T) {
	for _, e := range Builtin().entries {
		for _, p := range e.match {
			if len(p.literals) == 0 {
				t.Errorf("%s: `%s` has no text that every match must hold", e.id, p.source)
			}
		}
	}
}

// A slot outside square brackets would leave a hole in the sentence if its pattern were not the one to match.
func TestEveryPatternFillsItsSummary(t *testing.T) {
	for _, s := range parsedBuiltin(t) {
		for _, phrase := range part.FindAllString(s.Summary, -1) {
			captures := func(p *pattern) bool { return p.regexp().SubexpIndex(strings.Trim(phrase, "{}")) >= 0 }
			misses := func(p *pattern) bool { return !captures(p) }
			if phrase[0] == '{' && slices.ContainsFunc(s.match, misses) && !slices.ContainsFunc(s.next, captures) {
				t.Errorf("%s: not every pattern captures %s", s.ID, phrase)
			}
		}
	}
}

func TestLazyLoadingEqualsAFullParse(t *testing.T) {
	parsed, entries := parsedBuiltin(t), loadBuiltin().entries
	if len(parsed) != len(entries) {
		t.Fatalf("%d signatures parsed, %d loaded", len(parsed), len(entries))
	}
	seen := map[string]bool{}
	for i, e := range entries {
		want := parsed[i].definition
		want.Examples, want.Counterexamples = nil, nil
		if diff := cmp.Diff(want, e.signature().definition); diff != "" || e.id != want.ID || seen[e.id] {
			t.Errorf("%s is repeated, or loaded wrongly:\n%s", e.id, diff)
		}
		seen[e.id] = true
		same := func(a, b *pattern) bool { return a.source == b.source }
		if !slices.EqualFunc(e.match, parsed[i].match, same) || !slices.EqualFunc(e.command, parsed[i].command, same) || !slices.Equal(e.reasons, want.Reasons) {
			t.Errorf(`%s: "match: |", "command: |" or "reasons: [a, b]" must follow the id`, e.id)
		}
	}
}

func TestEveryFailureReasonHasOneSignature(t *testing.T) {
	want := strings.Fields(`
		unknown_failure script_failure api_failure missing_dependency_failure archived_failure unmet_prerequisites
		data_integrity_failure trace_size_exceeded job_token_expired pipeline_variables_file_missing
		job_execution_timeout job_execution_server_timeout server_timeout_running server_timeout_canceling
		stuck_or_timeout_failure stuck_pending_with_matching_runners stuck_pending_no_matching_runners
		no_updates_running no_updates_canceling stale_schedule runner_system_failure runner_unsupported
		no_matching_runner runner_configuration_error runner_external_dependency_failure runner_interrupted
		scheduler_failure job_router_failure user_blocked project_deleted ci_quota_exceeded builds_disabled
		ip_restriction_failure secrets_provider_not_found secrets_manager_access_denied id_token_burned_project_path
		duo_workflow_not_allowed duo_workflow_connection_failure forward_deployment_failure
		failed_outdated_deployment_job environment_creation_failure deployment_rejected protected_environment_failure
		pipeline_loop_detected insufficient_bridge_permissions downstream_bridge_project_not_found invalid_bridge_trigger
		upstream_bridge_project_not_found insufficient_upstream_permissions bridge_pipeline_is_child_pipeline
		downstream_pipeline_creation_failed reached_max_descendant_pipelines_depth reached_max_pipeline_hierarchy_size
		reached_downstream_pipeline_trigger_rate_limit downstream_project_trigger_resolved_to_empty`)
	var got []string
	for _, s := range parsedBuiltin(t) {
		got = append(got, s.Reasons...)
	}
	slices.Sort(want)
	slices.Sort(got)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

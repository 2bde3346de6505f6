package deploy_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"pitcrew/internal/queue"
)

const chart = "helm/pitcrew"

type manifest struct {
	Kind string
	Data map[string]string
	Spec struct {
		Template struct {
			Spec struct {
				Containers []struct {
					Env      []struct{ Name, Value string }
					Security struct {
						Seccomp struct{ Type string } `yaml:"seccompProfile"`
					} `yaml:"securityContext"`
				}
			}
		}
	}
}

func TestTheChartsPodsWorkEachQueueAndOnlyFixesAreUnconfined(t *testing.T) {
	t.Parallel()
	values := write(t, filepath.Join(t.TempDir(), "values.yml"), `
image: pitcrew:1
existingSecret: tokens
authorities: "-----BEGIN CERTIFICATE-----\n"
ingress: {host: pitcrew.example.com, className: nginx, tlsSecret: tls}
fix: {replicas: 1}
settings: {channels: {eng/ci: [shop]}, fix: {max_tokens: 1000000}}`)
	run(t, "", "helm", "lint", "--strict", chart, "--values", values)

	var settings string
	var worked []string
	for document := range strings.SplitSeq(run(t, "", "helm", "template", "bot", chart, "--values", values), "\n---\n") {
		var m manifest
		if err := yaml.Unmarshal([]byte(document), &m); err != nil {
			t.Fatal(err)
		}
		if m.Kind == "ConfigMap" { // which Helm puts before the pods
			settings = m.Data["pitcrew.yml"]
		}
		for _, container := range m.Spec.Template.Spec.Containers {
			environment := map[string]string{}
			for _, variable := range container.Env {
				environment[variable.Name] = variable.Value
			}
			cfg := load(t, settings, environment)
			if !cfg.Fix.Enabled || cfg.Fix.MaxTokens != 1_000_000 || len(cfg.Channels) != 1 || cfg.CAFile == "" {
				t.Errorf("the settings have not arrived: %s", document)
			}
			if profile := container.Security.Seccomp.Type; profile == "Unconfined" != slices.Contains(cfg.Queues, queue.Fix.Name) {
				t.Errorf("%v are worked under %q", cfg.Queues, profile)
			}
			worked = append(worked, cfg.Queues...)
		}
	}
	for _, lane := range queue.Lanes {
		if !slices.Contains(worked, lane.Name) {
			t.Errorf("no pod works the queue %s", lane.Name)
		}
	}
	if len(worked) != len(queue.Lanes) {
		t.Errorf("the pods work %v", worked)
	}
}

func TestTheChartSaysWhatItNeeds(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{
		"image=pitcrew:1":                       "existingSecret must name",
		"existingSecret=tokens":                 "built from deploy/Dockerfile",
		"image=pitcrew:1,existingSecret=tokens": "{name: PITCREW_FIX_ENABLED, value: \"false\"}",
	} {
		if got, _ := try(t, "", "helm", "template", chart, "--set", given); !strings.Contains(got, want) || strings.Contains(got, "Unconfined") {
			t.Errorf("with %s:\n%s", given, got)
		}
	}
}

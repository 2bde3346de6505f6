// Package telemetry counts and traces what a server does, for Prometheus and
// OpenTelemetry. It travels in the context, so that the code being watched needs no
// wiring; where there is none, as on the command line, each function does nothing.
package telemetry

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// Telemetry is one server's instruments.
type Telemetry struct {
	registry *prometheus.Registry
	tracer   trace.Tracer
	// Flush sends the last spans.
	Flush func(context.Context) error

	inbound, outbound, jobs, waits, models *prometheus.HistogramVec
	tokens, cost, caches, outcomes         *prometheus.CounterVec
}

// New returns instruments that trace only if the address of an OTLP collector is given.
func New(ctx context.Context, collectorURL string, client *http.Client) (*Telemetry, error) {
	t := &Telemetry{registry: prometheus.NewRegistry(), tracer: noop.Tracer{}, Flush: func(context.Context) error { return nil }}
	t.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(t.registry)
	seconds := func(name, help string, labels ...string) *prometheus.HistogramVec {
		buckets := []float64{.01, .05, .1, .25, .5, 1, 2.5, 10, 30, 120, 600}
		return add.NewHistogramVec(prometheus.HistogramOpts{Namespace: "pitcrew", Name: name + "_seconds", Help: help, Buckets: buckets}, labels)
	}
	total := func(name, help string, labels ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Namespace: "pitcrew", Name: name + "_total", Help: help}, labels)
	}
	t.inbound = seconds("inbound", "Requests to Pitcrew.", "route", "result")
	t.outbound = seconds("outbound", "Requests to GitLab and Mattermost, until the response's header.", "service", "result")
	t.jobs = seconds("job", "Attempts at jobs.", "kind", "result")
	t.waits = seconds("job_wait", "How long jobs were due before they started.", "queue")
	t.models = seconds("model", "Exchanges with models.", "feature", "model", "result")
	t.tokens = total("tokens", "Tokens; the cached ones are a part of the prompt's.", "feature", "model", "kind")
	t.cost = total("cost", "What tokens have cost, at the prices set.", "feature", "model")
	t.caches = total("cache_lookups", "Look-ups that save tokens or requests when they hit.", "cache", "result")
	t.outcomes = total("outcomes", "How explanations, fixes and reviews have ended.", "feature", "outcome")
	if collectorURL == "" {
		return t, nil
	}

	address := strings.TrimSuffix(collectorURL, "/v1/traces") + "/v1/traces"
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(address), otlptracehttp.WithHTTPClient(client))
	if err != nil {
		return nil, fmt.Errorf("telemetry.otlp_url: %w", err)
	}
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "pitcrew"))))
	t.tracer, t.Flush = provider.Tracer("pitcrew"), provider.Shutdown
	return t, nil
}

// Handler serves the metrics.
func (t *Telemetry) Handler() http.Handler {
	return promhttp.HandlerFor(t.registry, promhttp.HandlerOpts{})
}

// Gauge adds a metric that is read at each scrape, with a value for each value of its label.
func (t *Telemetry) Gauge(name, help, label string, read func() map[string]float64) {
	desc := prometheus.NewDesc("pitcrew_"+name, help, []string{label}, nil)
	t.registry.MustRegister(gauge{desc, read})
}

type gauge struct {
	desc *prometheus.Desc
	read func() map[string]float64
}

func (g gauge) Describe(into chan<- *prometheus.Desc) { into <- g.desc }

func (g gauge) Collect(into chan<- prometheus.Metric) {
	for label, value := range g.read() {
		into <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, value, label)
	}
}

type key struct{}

// Into returns a context whose work t watches.
func (t *Telemetry) Into(ctx context.Context) context.Context {
	return context.WithValue(ctx, key{}, t)
}

func from(ctx context.Context) *Telemetry {
	t, _ := ctx.Value(key{}).(*Telemetry)
	return t
}

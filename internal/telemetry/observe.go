package telemetry

import (
	"context"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Labels and the names of spans hold only our own words: no project, person or error text.

// Failed is the result of work that has ended with an error.
const Failed = "failed"

// An End closes a measurement with its result, such as "done" or an HTTP status.
type End func(result string)

// Inbound measures a request to one of our routes.
func Inbound(ctx context.Context, route string) (context.Context, End) {
	if t := from(ctx); t != nil {
		return t.measure(ctx, t.inbound, route, trace.SpanKindServer)
	}
	return ctx, func(string) {}
}

// Outbound measures a request to a service.
func Outbound(ctx context.Context, service string) End {
	if t := from(ctx); t != nil {
		_, end := t.measure(ctx, t.outbound, service, trace.SpanKindClient)
		return end
	}
	return func(string) {}
}

// Job measures an attempt at a job, within the trace that Parent gave when it was added.
func Job(ctx context.Context, queue, kind, parent string, waited time.Duration) (context.Context, End) {
	t := from(ctx)
	if t == nil {
		return ctx, func(string) {}
	}
	t.waits.WithLabelValues(queue).Observe(waited.Seconds())
	ctx = propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": parent})
	return t.measure(ctx, t.jobs, kind, trace.SpanKindConsumer)
}

// Parent returns the place of ctx in its trace, as text to store with a job.
func Parent(ctx context.Context) string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, carrier)
	return carrier["traceparent"]
}

func (t *Telemetry) measure(ctx context.Context, into *prometheus.HistogramVec, name string, kind trace.SpanKind) (context.Context, End) {
	began := time.Now()
	ctx, span := t.tracer.Start(ctx, name, trace.WithSpanKind(kind))
	return ctx, func(result string) {
		into.WithLabelValues(name, result).Observe(time.Since(began).Seconds())
		finish(span, result)
	}
}

func finish(span trace.Span, result string) {
	if result == Failed || strings.HasPrefix(result, "5") {
		span.SetStatus(codes.Error, result)
	}
	span.End()
}

// An Exchange is what one use of a model has taken.
type Exchange struct {
	Feature, Model, Result     string
	Prompt, Cached, Completion int
	Cost                       float64
	Took                       time.Duration
}

// Model counts an exchange that has just ended.
func Model(ctx context.Context, e Exchange) {
	t := from(ctx)
	if t == nil {
		return
	}
	model := strings.ToValidUTF8(e.Model, "?") // the server's own word
	t.models.WithLabelValues(e.Feature, model, e.Result).Observe(e.Took.Seconds())
	for kind, count := range map[string]int{"prompt": e.Prompt, "cached": e.Cached, "completion": e.Completion} {
		t.tokens.WithLabelValues(e.Feature, model, kind).Add(float64(max(count, 0)))
	}
	t.cost.WithLabelValues(e.Feature, model).Add(max(e.Cost, 0))
	_, span := t.tracer.Start(ctx, "model", trace.WithSpanKind(trace.SpanKindClient), trace.WithTimestamp(time.Now().Add(-e.Took)))
	finish(span, e.Result)
}

// Cache counts a look-up.
func Cache(ctx context.Context, name string, hit bool) {
	if hit {
		CacheBatch(ctx, name, 1, 0)
	} else {
		CacheBatch(ctx, name, 0, 1)
	}
}

// CacheBatch counts many at once.
func CacheBatch(ctx context.Context, name string, hits, misses int) {
	if t := from(ctx); t != nil {
		t.caches.WithLabelValues(name, "hit").Add(float64(hits))
		t.caches.WithLabelValues(name, "miss").Add(float64(misses))
	}
}

// Outcome counts how a feature's work has ended.
func Outcome(ctx context.Context, feature, outcome string) {
	if t := from(ctx); t != nil {
		t.outcomes.WithLabelValues(feature, outcome).Inc()
	}
}

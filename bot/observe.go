package bot

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/felixge/httpsnoop"

	"pitcrew/internal/llm"
	"pitcrew/internal/queue"
	"pitcrew/internal/telemetry"
)

// addGauges adds the metrics that are read from the state of things.
func (b *bot) addGauges(ctx context.Context) error {
	backlog := func(value func(queue.Backlog) float64) func() map[string]float64 {
		return func() map[string]float64 {
			ctx, cancel := context.WithTimeout(ctx, probePatience)
			defer cancel()
			values := map[string]float64{}
			for _, lane := range queue.Lanes {
				if waiting, err := b.queue.Backlog(ctx, lane); err == nil { // else no value is truer than 0
					values[lane.Name] = value(waiting)
				}
			}
			return values
		}
	}
	b.telemetry.Gauge("queue_waiting", "Jobs that are due and have not started.", "queue",
		backlog(func(waiting queue.Backlog) float64 { return float64(waiting.Jobs) }))
	b.telemetry.Gauge("queue_age_seconds", "How long the oldest of them has been due.", "queue",
		backlog(func(waiting queue.Backlog) float64 { return waiting.Age.Seconds() }))
	if b.services.Models != nil {
		b.telemetry.Gauge("model_breaker", "0 closed, 1 half-open, 2 open, 3 disabled.", "name", b.breakers)
	}
	return nil
}

func (b *bot) breakers() map[string]float64 {
	states := []llm.State{llm.Closed, llm.HalfOpen, llm.Open, llm.Disabled}
	values := map[string]float64{}
	for _, breaker := range b.services.Models.Breakers() {
		values[breaker.Name] = float64(slices.Index(states, breaker.State))
	}
	return values
}

func (b *bot) onMetrics(w http.ResponseWriter, r *http.Request) {
	if !b.config.Telemetry.MetricsToken.Admits(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")) {
		http.Error(w, "send telemetry.metrics_token as a bearer token", http.StatusUnauthorized)
		return
	}
	b.telemetry.Handler().ServeHTTP(w, r)
}

func measured(route string, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, end := telemetry.Inbound(r.Context(), route)
		end(strconv.Itoa(httpsnoop.CaptureMetrics(next, w, r.WithContext(ctx)).Code))
	}
}

// withRequest puts in each log record the id of the request that it follows from.
type withRequest struct{ slog.Handler }

func (h withRequest) Handle(ctx context.Context, record slog.Record) error {
	if id := queue.OriginOf(ctx).Request; id != "" {
		record = record.Clone()
		record.AddAttrs(slog.String("request", id))
	}
	return h.Handler.Handle(ctx, record)
}

func (h withRequest) WithAttrs(attrs []slog.Attr) slog.Handler {
	return withRequest{h.Handler.WithAttrs(attrs)}
}

func flush(instruments *telemetry.Telemetry, log *slog.Logger) {
	ctx, cancel := context.WithTimeout(context.Background(), probePatience)
	defer cancel()
	if err := instruments.Flush(ctx); err != nil {
		log.Warn("the last traces were not sent", "error", err)
	}
}

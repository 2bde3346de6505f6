package llm

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const chargeTimeout = 10 * time.Second

// A Ledger counts the tokens that each project has spent today.
type Ledger interface {
	Spent(ctx context.Context, project string) (int, error)
	Charge(ctx context.Context, project string, tokens int) error
}

type projectKey struct{}

// ForProject charges what is asked under ctx to the project with this path.
func ForProject(ctx context.Context, path string) context.Context {
	return context.WithValue(ctx, projectKey{}, strings.ToLower(path))
}

// budget returns a nil ledger if there is nobody to charge.
func (r *Router) budget(ctx context.Context) (ledger Ledger, project string, limit int) {
	if project, _ = ctx.Value(projectKey{}).(string); project == "" {
		return nil, "", 0
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.plan.DailyTokens != nil {
		limit = r.plan.DailyTokens(project)
	}
	return r.ledger, project, limit
}

// checkBudget reserves nothing, so questions already under way may overdraw a budget.
func (r *Router) checkBudget(ctx context.Context) error {
	ledger, project, limit := r.budget(ctx)
	if ledger == nil || limit == 0 {
		return nil
	}
	spent, err := ledger.Spent(ctx, project)
	if err != nil {
		return fmt.Errorf("read the project's token budget: %w", err)
	}
	if spent >= limit {
		return fail(ErrBudget, "the project has spent its %d tokens for today; wait for midnight UTC, or raise llm.daily_tokens or llm.budgets", limit)
	}
	return nil
}

// charge outlives ctx, and only logs a failure: the answer has been paid for.
func (r *Router) charge(ctx context.Context, usage Usage) {
	ledger, project, _ := r.budget(ctx)
	if ledger == nil || usage.Spent() == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), chargeTimeout)
	defer cancel()
	if err := ledger.Charge(ctx, project, usage.Spent()); err != nil {
		r.logger().WarnContext(ctx, "tokens were not charged", "project", project, "tokens", usage.Spent(), "error", err)
	}
}

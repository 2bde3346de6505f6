package llm

import "context"

// A Task is a kind of work that the operator may give to a model of its own.
type Task string

// The tasks.
const (
	Explain Task = "explain"
	Fix     Task = "fix"
	Review  Task = "review" // a check that needs judgement
	Light   Task = "light"  // summaries, and checks of text
	Judge   Task = "judge"  // the review's coordinator
)

// A Router knows which model does which task.
type Router struct{ client *Client }

// NewRouter returns a router that gives all tasks to one model.
func NewRouter(opts Options) *Router { return &Router{New(opts)} }

// For returns the model for a task.
func (r *Router) For(Task) *Client { return r.client }

type projectKey struct{}

// ForProject charges what is asked under ctx to the project with this path.
func ForProject(ctx context.Context, path string) context.Context {
	return context.WithValue(ctx, projectKey{}, path)
}

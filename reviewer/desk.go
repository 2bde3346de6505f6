package reviewer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"
	"sync"
	"time"

	"pitcrew/internal/agent"
	"pitcrew/internal/llm"
	"pitcrew/internal/mcptools"
)

// A desk holds what the exchanges of one review share: the tools, and the bill.
type desk struct {
	tools []agent.Tool
	root  *os.Root
	lent  mcptools.Toolbox

	mu           sync.Mutex
	usage        llm.Usage
	cost         float64
	models, read []string
	used         map[string]int
}

// equip sets the tools up. The head is checked out when one is first called.
func (w *work) equip(ctx context.Context) error {
	folder, err := os.MkdirTemp("", "pitcrew-review-")
	if err != nil {
		return err
	}
	d := &w.desk
	if d.root, err = os.OpenRoot(folder); err != nil {
		return errors.Join(err, os.Remove(folder))
	}
	checkOut := sync.OnceValue(func() error { return w.change.Repo.Checkout(ctx, w.change.Head, folder) })
	onRead := func(path string) {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.read = append(d.read, path)
	}
	d.tools = agent.ReadTools(d.root, w.redactor.Text, onRead)
	for i, tool := range d.tools {
		d.tools[i].Run = func(ctx context.Context, arguments string) (string, error) {
			if err := checkOut(); err != nil {
				return "", agent.Abort(fmt.Errorf("check the change out: %w", err))
			}
			return tool.Run(ctx, arguments)
		}
	}
	if w.sight.reach == forTools {
		d.tools = append(d.tools, agent.NewTool("read_diff", "Show how the change alters a file whose diff you were not given.", w.readDiff))
	}
	d.lent = w.servers.Open(ctx, w.change.ProjectPath)
	d.tools = slices.Concat(d.tools, w.sight.mapTools(onRead), d.lent.Tools)
	w.report.Notes = append(w.report.Notes, d.lent.Notes...)
	return nil
}

type diffArgs struct {
	Path string `json:"path" jsonschema:"from the repository's root"`
}

func (w *work) readDiff(_ context.Context, args diffArgs) (string, error) {
	switch f := w.byPath[path.Clean(args.Path)]; {
	case f == nil:
		return "", fmt.Errorf("the change does not touch %s", args.Path)
	case f.Status == Skipped || f.Status == Trivial: // and so was never redacted
		return fmt.Sprintf("%s. Its diff is left out: %s.", describe(f.raw), f.Reason), nil
	default:
		return w.shown(f.whole).Text, nil
	}
}

func (d *desk) close() {
	d.lent.Close()
	if d.root != nil {
		_ = d.root.Close()
		_ = os.RemoveAll(d.root.Name())
	}
}

func (d *desk) charge(answer llm.Answer, used map[string]int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.usage.Add(answer.Usage)
	d.cost += answer.Cost
	if answer.Model != "" {
		d.models = append(d.models, answer.Model)
	}
	if d.used == nil {
		d.used = map[string]int{}
	}
	for tool, calls := range used {
		d.used[tool] += calls
	}
}

// bill puts what was spent on a receipt.
func (d *desk) bill(r *Receipt, took time.Duration) {
	set := func(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
	r.Models, r.Tools, r.Read, r.Cost, r.TookMillis = set(d.models), maps.Clone(d.used), set(d.read), d.cost, took.Milliseconds()
	r.PromptTokens, r.CachedTokens, r.CompletionTokens = d.usage.Prompt, d.usage.Cached, d.usage.Completion
}

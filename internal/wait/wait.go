// Package wait pauses work that a context may end.
package wait

import (
	"context"
	"time"
)

// For reports whether d has passed before ctx ended.
func For(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

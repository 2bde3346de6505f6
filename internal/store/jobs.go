package store

import (
	"context"
	"fmt"
	"time"
)

// Shared reports whether other servers may be using the database too.
func (db *DB) Shared() bool { return db.file == "" }

// RenewJobs tells the other servers of a shared database that these jobs are still being worked.
func (db *DB) RenewJobs(ctx context.Context, ids []int64) error {
	// A row that is locked is being finished, and waiting for it could deadlock.
	_, err := db.ExecContext(ctx, `
		UPDATE river_job SET attempted_at = now()
		WHERE id IN (SELECT id FROM river_job WHERE id = ANY($1) AND state = 'running' FOR UPDATE SKIP LOCKED)`, ids)
	return err
}

// FreeLapsedJobs hands on the jobs in a shared database that nobody has renewed for a lease.
func (db *DB) FreeLapsedJobs(ctx context.Context, lease time.Duration) error {
	return db.freeJobs(ctx, fmt.Sprintf("attempted_at < now() - interval '%d milliseconds'", lease.Milliseconds()))
}

// freeJobs gives up on a job after its last attempt, in case that job is what kills servers.
func (db *DB) freeJobs(ctx context.Context, which string) error {
	_, err := db.ExecContext(ctx, `
		UPDATE river_job SET state = 'available' WHERE state = 'running' AND attempt < max_attempts AND `+which+`;
		UPDATE river_job SET state = 'discarded', finalized_at = CURRENT_TIMESTAMP WHERE state = 'running' AND attempt >= max_attempts AND `+which)
	return err
}

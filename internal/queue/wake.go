package queue

import (
	"context"
	"database/sql"
	"fmt"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/rivertype"
)

// A wakingDriver is River's driver for SQLite, which tells of new jobs through a channel.
// River's own writes a row for each, and looks for those only every 50 ms.
type wakingDriver struct {
	riverdriver.Driver[*sql.Tx]
	lanes chan string
}

// wakeInProcess returns the driver to use with config. The word comes before the job is
// committed, but SQLite has one connection, so whoever looks for the job waits until then.
func wakeInProcess(driver riverdriver.Driver[*sql.Tx], config *river.Config) wakingDriver {
	lanes := make(chan string, 64)
	config.Hooks = append(config.Hooks, river.HookInsertBeginFunc(func(_ context.Context, job *rivertype.JobInsertParams) error {
		select {
		case lanes <- job.Queue:
		default: // the next poll finds it
		}
		return nil
	}))
	return wakingDriver{driver, lanes}
}

func (wakingDriver) SupportsListenNotify() bool { return false }

func (d wakingDriver) GetListener(params *riverdriver.GetListenenerParams) riverdriver.Listener {
	return wakingListener{d.Driver.GetListener(params), d.lanes}
}

type wakingListener struct {
	riverdriver.Listener
	lanes <-chan string
}

func (l wakingListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case lane := <-l.lanes:
		return &riverdriver.Notification{Topic: "river_insert", Payload: fmt.Sprintf(`{"queue": %q}`, lane)}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

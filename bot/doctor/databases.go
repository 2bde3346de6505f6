package doctor

import (
	"context"

	"pitcrew/internal/queue"
)

func (e *exam) databases(ctx context.Context) {
	works := e.check(ctx, "Database", e.database)
	e.check(ctx, "Review state", e.reviewState)
	if works && len(e.Config.Queues) > 0 {
		f := ok("this server works %s", some(e.Config.Queues))
		if _, err := queue.New(e.db, e.log, e.services.Redactor.Text, e.Config.Queues...); err != nil {
			f = failed("%v", err).mend("queues", "Correct it, or remove it to work all queues.")
		}
		e.report("Queues", f)
	}
}

func (e *exam) database(ctx context.Context) Finding {
	const setting = "database.url"
	if e.Config.Database.URL.Misquoted() {
		return skipped("%s cannot be read", setting)
	}
	found, err := e.db.Rehearse(ctx, string(e.Config.Database.URL))
	switch {
	case err != nil && e.db.Shared():
		return failed("%v", err).mend(setting, "Check the host, role, password and sslmode. The database must exist, and that role own it.")
	case err != nil:
		return failed("%v", err).mend(setting, "Name a file in a folder that Pitcrew's user may write to, or give a postgres:// URL.")
	case found.Format > found.Known:
		return failed("it has format %d, and this Pitcrew knows only %d", found.Format, found.Known).mend(setting, "Upgrade Pitcrew.")
	case found.Format == 0:
		return ok("%s, to be set up at the first start", found.Engine)
	}
	if e.usedDB = true; found.Format < found.Known {
		return ok("%s, to be brought from format %d to %d at the next start", found.Engine, found.Format, found.Known)
	}
	return ok("%s", found.Engine)
}

func (e *exam) reviewState(ctx context.Context) Finding {
	const setting = "mongo.url"
	if e.Config.Mongo.URL.Misquoted() {
		return skipped("%s cannot be read", setting)
	}
	documents, err := e.db.Documents(ctx, string(e.Config.Mongo.URL))
	if err == nil { // MongoDB answers a ping from anyone
		_, err = documents.Get(ctx, "doctor", "trial")
	}
	switch {
	case err != nil:
		return failed("%v", err).mend(setting, "Unless a step is named above, check the host, password and authSource, and that the user has readWrite.")
	case e.Config.Mongo.URL == "":
		return ok("kept in the database")
	}
	return ok("kept in MongoDB")
}

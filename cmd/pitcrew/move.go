package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"pitcrew/internal/store"
)

// The address of a MongoDB holds its password, so it is no argument.
const oldMongoVariable = "OLD_MONGO_URL"

func (a *app) moveCommand() *cobra.Command {
	var from string
	var fromMongo bool
	cmd := &cobra.Command{
		Use:   "move",
		Short: "Move the data to the databases that the settings name",
		Long: "Stop all servers, set database.url and mongo.url as they are to be, and run this.\n" +
			"The SQLite file or MongoDB that the data comes from is left as it is.",
		Example: "  pitcrew move --from pitcrew.db   # to PostgreSQL, and to MongoDB if mongo.url is set\n" +
			"  pitcrew move                     # only the state of reviews, to MongoDB",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var oldMongo string
			if fromMongo {
				if oldMongo = os.Getenv(oldMongoVariable); oldMongo == "" {
					return errors.New("--from-mongo needs that MongoDB's address in " + oldMongoVariable)
				}
			}
			return a.move(cmd, from, oldMongo)
		},
	}
	cmd.Flags().StringVar(&from, "from", "", "SQLite `file` to copy into PostgreSQL")
	cmd.Flags().BoolVar(&fromMongo, "from-mongo", false, "take the state of reviews from the MongoDB at $"+oldMongoVariable)
	return cmd
}

func (a *app) move(cmd *cobra.Command, file, oldMongo string) error {
	ctx := cmd.Context()
	s, err := a.services()
	if err != nil {
		return err
	}
	db, err := store.OpenExisting(ctx, string(s.Config.Database.URL))
	if err != nil {
		return err
	}
	defer db.Close()
	if err := db.Quiet(ctx); err != nil {
		return err
	}
	if file != "" {
		source, err := store.OpenExisting(ctx, file)
		if err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		defer source.Close()
		if err := source.Quiet(ctx); err != nil {
			return err
		}
		rows, err := db.CopyFrom(ctx, source)
		if err != nil {
			return fmt.Errorf("nothing was copied: %w", err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "Copied %d rows and the unfinished jobs to PostgreSQL.\n", rows)
	}
	moved, err := db.MoveDocuments(ctx, oldMongo, string(s.Config.Mongo.URL))
	if err != nil {
		return fmt.Errorf("the state of reviews has not moved; mend this and run move again, without --from: %w", err)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "Moved %d documents of review state. Pitcrew can be started.\n", moved)
	return nil
}

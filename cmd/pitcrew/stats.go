package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"pitcrew/bot/testers"
	"pitcrew/bot/triage"
	"pitcrew/internal/store"
	"pitcrew/parsers/markdown"
	"pitcrew/reminders"
)

// stats is the JSON of `pitcrew stats`.
type stats struct {
	Days         int               `json:"days"`
	Reminders    reminders.Figures `json:"reminders"`
	Testers      testers.Figures   `json:"testers"`
	Explanations []triage.Rating   `json:"explanations"`
}

func (a *app) statsCommand() *cobra.Command {
	var days int
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "stats",
		Short: "Show how reminders, summonses and explanations have fared",
		Long:  "Read the figures from the server's database (database.url). The server may be running.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if days < 1 || days > 3650 {
				return errors.New("--days must be from 1 to 3650")
			}
			s, err := a.services()
			if err != nil {
				return err
			}
			ctx, to := cmd.Context(), time.Now()
			db, err := store.OpenExisting(ctx, string(s.Config.Database.URL))
			if err != nil {
				return err
			}
			defer db.Close()
			figures, from := stats{Days: days}, to.AddDate(0, 0, -days)
			var failures [3]error
			figures.Reminders, failures[0] = reminders.Measure(ctx, db, from, to)
			figures.Testers, failures[1] = testers.Measure(ctx, db, from, to)
			figures.Explanations, failures[2] = triage.Ratings(ctx, db, store.Scope{From: from, To: to})
			if err := errors.Join(failures[:]...); err != nil {
				return err
			} else if asJSON {
				return printJSON(cmd.OutOrStdout(), figures)
			}
			return figures.print(cmd.OutOrStdout())
		},
	}
	cmd.Flags().IntVar(&days, "days", 30, "how far to look back")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (s stats) print(out io.Writer) error {
	table, r := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0), s.Reminders
	fmt.Fprintf(table, "The last %d days\n\n", s.Days)
	fmt.Fprintf(table, "Reminders sent\t%d\n", r.Sent)
	fmt.Fprintf(table, "Merge requests that needed one\t%d of %d (%.0f%%)\n", r.Reminded, r.MergeRequests, 100*r.RemindedShare)
	fmt.Fprintf(table, "Pings for each of those\tmedian %g, at most %d\n", r.MedianPings, r.MostPings)
	fmt.Fprintf(table, "Time to first review\t%s\n", medianTime(r.FirstReviewSeconds, r.Reviewed))
	fmt.Fprintf(table, "Summonses of testers\t%d\n", s.Testers.Summonses)
	fmt.Fprintf(table, "Time to be taken\t%s\n", medianTime(s.Testers.TakenSeconds, s.Testers.Taken))
	fmt.Fprintf(table, "Not found in Mattermost\t%s\n", cmp.Or(strings.Join(r.Unmatched, ", "), "nobody"))
	fmt.Fprint(table, "\nExplained by\tPrompts\tAnswers\tThumbs up\tThumbs down\n")
	for _, e := range s.Explanations {
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\n", cmp.Or(markdown.Printable(e.Model), "rules"), cmp.Or(e.PromptVersion, "-"), e.Answers, e.Up, e.Down)
	}
	return table.Flush()
}

func medianTime(seconds float64, cases int) string {
	if cases == 0 {
		return "-"
	}
	return fmt.Sprintf("median %s, of %d", time.Duration(seconds)*time.Second, cases)
}

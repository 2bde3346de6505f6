package dashboard_test

import (
	"testing"

	"pitcrew/internal/store/storetest"
)

// BenchmarkAYear reads a year of 5,000 projects, with 5,000 reviews and 3,000
// explanations on a working day. Making that up takes some minutes.
func BenchmarkAYear(b *testing.B) {
	for _, database := range []struct {
		name    string
		address func(testing.TB) string
	}{{"sqlite", storetest.SQLite}, {"postgres", storetest.Postgres}} {
		b.Run(database.name, func(b *testing.B) {
			c := newCompany(b, database.address(b))
			c.live(364, 10)
			if c.DB.Shared() { // as autovacuum would have
				c.DB.MustExec(`VACUUM ANALYZE`)
			}
			for _, page := range []struct {
				name, address string
				uncounted     bool
			}{
				{"busiest project, first view", "?period=year&project=shop/web", true},
				{"year, first view", "?period=year", true},
				{"year", "?period=year", false},
				{"month", "?period=month", false},
				{"busiest project", "?period=year&project=shop/web", false},
				{"runs", "runs?period=year", false},
				{"runs of a quiet project", "runs?period=year&project=services/app-7", false},
				{"run", "run?id=answer1", false},
			} {
				b.Run(page.name, func(b *testing.B) {
					if !page.uncounted {
						c.get(page.address)
					}
					for b.Loop() {
						if page.uncounted {
							c.DB.MustExec(`DELETE FROM code_cache`)
						}
						c.get(page.address)
					}
				})
			}
		})
	}
}

package journal

import (
	"net/url"

	"pitcrew/parsers/markdown"
)

// Link returns a link, in Markdown, to the dashboard's page of a run, or "" if there is no such page.
func (j Journal) Link(run string) string {
	if j.Dashboard == "" {
		return ""
	}
	return markdown.Link("Record of this run", j.Dashboard+"run?id="+url.QueryEscape(run))
}

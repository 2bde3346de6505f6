package dashboard

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// digits writes n to three significant digits, or all those before the point.
func digits(n float64) string {
	if n >= 100 {
		return fmt.Sprintf("%.0f", n)
	}
	rounded, _ := strconv.ParseFloat(fmt.Sprintf("%.3g", n), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func count(n float64) string {
	switch {
	case n >= 999_500:
		return digits(n/1e6) + "M"
	case n >= 10_000:
		return digits(n/1e3) + "k"
	}
	return digits(n)
}

// money names no currency, since that is the one of the operator's prices.
func money(amount float64) string {
	if amount >= 0.1 && amount < 100 {
		return fmt.Sprintf("%.2f", amount)
	}
	return count(amount)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

func span(millis float64) string {
	if millis < 60_000 {
		return digits(millis/1000) + " s"
	}
	return digits(math.Round(millis/6000)/10) + " min"
}

func moment(millis int64) string { return time.UnixMilli(millis).UTC().Format("2 Jan 2006, 15:04") }

func (d *Dashboard) mergeRequestURL(project string, iid int64) string {
	return fmt.Sprintf("%s/%s/-/merge_requests/%d", strings.TrimSuffix(d.GitLabURL, "/"), project, iid)
}

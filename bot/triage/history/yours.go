package history

import (
	"context"
	"path"
	"slices"
	"strings"
	"unicode"
)

// touched looks for a file that the error names among those that the change touches.
func (r Reader) touched(ctx context.Context, q Question, target string) (Finding, error) {
	if len(q.Locations) == 0 {
		return Finding{}, nil
	}
	var changed []string
	var err error
	if q.Job.Ref == target {
		changed, err = r.GitLab.ChangedIn(ctx, q.project(), q.commit())
	} else {
		changed, err = r.GitLab.ChangedSince(ctx, q.project(), target, q.commit())
	}
	for _, location := range q.Locations {
		if file := resolve(location.Path, changed, q.Excerpt); file != "" {
			return Finding{
				Kind: Yours, Path: file, Line: location.Line,
				Proof: r.GitLab.FileURL(q.Project, q.commit(), file, location.Line),
			}, nil
		}
	}
	return Finding{}, err
}

// resolve returns the one file that a log's path can mean. Tools print paths from their
// own folder, which may lie above the repository's root, or below it. Another folder
// there may have a file of the same name, so the log must name this one somewhere.
func resolve(printed string, files []string, log string) string {
	printed = path.Clean(strings.ReplaceAll(printed, `\`, "/"))
	var fits []string
	for _, file := range files {
		switch folder, below := strings.CutSuffix(file, "/"+printed); {
		case file == printed:
			return file
		case below && names(log, path.Base(folder)), path.IsAbs(printed) && strings.Contains(file, "/") && strings.HasSuffix(printed, "/"+file):
			fits = append(fits, file)
		}
	}
	if len(fits) != 1 {
		return ""
	}
	return fits[0]
}

func names(log, folder string) bool {
	return slices.Contains(strings.FieldsFunc(log, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`/\:=@"'()[]`, r) }), folder)
}

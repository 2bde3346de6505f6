package mergerequest

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"pitcrew/parsers/wording"
)

// The lines around the bot's block in a description. The second has a digest of what is between them.
const (
	blockStart = "<!-- pitcrew:summary -->"
	blockEnd   = "<!-- pitcrew:end "
)

func endOf(block string) string {
	return fmt.Sprintf("%s%.4x -->", blockEnd, sha256.Sum256([]byte(wording.OneLine(block))))
}

// cutBlock returns what stands before and after the bot's block. One that someone
// has edited is theirs from then on.
func cutBlock(description string) (before, after string, found, edited bool) {
	before, rest, found := strings.Cut(description, blockStart)
	end := strings.Index(rest, "\n"+blockEnd)
	if !found || end < 0 {
		return description, "", found, found
	}
	after, intact := strings.CutPrefix(rest[end+1:], endOf(rest[:end]))
	return before, after, true, !intact
}

// AuthorsText returns a description without the bot's block.
func AuthorsText(description string) string {
	if before, after, _, edited := cutBlock(description); !edited {
		return before + after
	}
	return description
}

// WithBlock returns a description with inert text as the bot's block, and all else as it was.
func WithBlock(description, text string) string {
	before, after, found, edited := cutBlock(description)
	if edited || strings.Contains(description, endOf(text)) {
		return description
	}
	if !found && before != "" {
		before += "\n\n"
	}
	return before + blockStart + "\n" + text + "\n\n" + endOf(text) + after
}

package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"strings"

	"pitcrew/internal/llm"
	"pitcrew/parsers/redact"
)

const byteOrderMark = "\ufeff"

// EditTools returns create_file, replace_text and delete_file. Give them the same
// redact as ReadTools: the model edits a file as it saw it, and what was hidden is kept.
func EditTools(root *os.Root, redact func(string) string) []Tool {
	c := checkout{root, redact}
	return []Tool{
		NewTool("create_file", "Write a whole file, and any folders that it needs.", c.create),
		NewTool("replace_text", "Replace text that occurs exactly once in a file.", c.replace),
		NewTool("delete_file", "Delete a file.", c.remove),
	}
}

type createArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func (c checkout) create(_ context.Context, args createArgs) (string, error) {
	name, err := c.resolve(args.Path)
	if err != nil {
		return "", err
	}
	before, err := c.read(name)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return "", err
	case c.redact(before) != before:
		return "", fmt.Errorf("%s holds values that are hidden from you and would be lost; change it with replace_text", name)
	case strings.Count(args.Content, redact.Mark) > strings.Count(before, redact.Mark):
		return "", errMark
	}
	text := args.Content
	if before != "" {
		text = withEndingsOf(before, text)
	}
	if strings.HasPrefix(before, byteOrderMark) {
		text = byteOrderMark + strings.TrimPrefix(text, byteOrderMark)
	}
	if err := c.write(name, text); err != nil {
		return "", err
	}
	return "Wrote " + name + ".", nil
}

type replaceArgs struct {
	Path string `json:"path"`
	Old  string `json:"old_text" jsonschema:"exactly as in the file, with its indentation and without line numbers"`
	New  string `json:"new_text"`
}

func (c checkout) replace(_ context.Context, args replaceArgs) (string, error) {
	if args.Old == "" || args.Old == args.New {
		return "", errors.New("old_text must not be empty, nor the same as new_text")
	}
	name, err := c.resolve(args.Path)
	if err != nil {
		return "", err
	}
	before, err := c.read(name)
	if err != nil {
		return "", err
	}
	// Only the redacted text is searched, or a failed edit would confirm a guess at a secret.
	file, err := newVeiled(before, c.redact)
	if err != nil {
		return "", err
	}
	places := find(file.shown, args.Old)
	if len(places) == 0 {
		args.New = llm.Unfence(args.New)
		places = find(file.shown, llm.Unfence(args.Old))
	}
	switch {
	case len(places) == 0:
		return "", fmt.Errorf("old_text is not in %s; read the file again and copy the text exactly", name)
	case len(places) > 1:
		return "", fmt.Errorf("old_text is in %s more than once, at lines %d and %d; add the lines around the one that you mean",
			name, lineAt(file.shown, places[0][0]), lineAt(file.shown, places[1][0]))
	}
	start, end := places[0][0], places[0][1]
	sample := file.shown
	if strings.Contains(sample[start:], "\n") {
		sample = sample[start:] // in a file of mixed endings, the nearest counts
	}
	after, err := file.splice(start, end, withEndingsOf(sample, args.New))
	if err == nil {
		err = c.write(name, after)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Changed %s at line %d.", name, lineAt(file.shown, start)), nil
}

// find returns the first two places of a quotation, whatever the line endings of either text.
func find(text, quoted string) [][]int {
	pattern, err := regexp.Compile(strings.ReplaceAll(regexp.QuoteMeta(strings.ReplaceAll(quoted, "\r\n", "\n")), "\n", `\r?\n`))
	if err != nil {
		return nil
	}
	return pattern.FindAllStringIndex(text, 2)
}

func lineAt(text string, offset int) int { return strings.Count(text[:offset], "\n") + 1 }

// withEndingsOf ends the lines of text as the first line of sample ends.
func withEndingsOf(sample, text string) string {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	if first, _, _ := strings.Cut(sample, "\n"); strings.HasSuffix(first, "\r") {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

type deleteArgs struct {
	Path string `json:"path"`
}

// remove deletes a link itself, and not what it leads to.
func (c checkout) remove(_ context.Context, args deleteArgs) (string, error) {
	folder, base := path.Split(path.Clean(args.Path))
	folder, err := c.resolve(folder)
	if err != nil {
		return "", err
	}
	name := path.Join(folder, base)
	if info, err := c.root.Lstat(name); isGit(base) || err == nil && info.IsDir() {
		return "", fmt.Errorf("%s is not a file that you can delete", args.Path)
	}
	if err := c.root.Remove(name); err != nil {
		return "", plain(name, err)
	}
	return "Deleted " + name + ".", nil
}

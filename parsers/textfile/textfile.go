// Package textfile turns a file that a person has saved into text.
package textfile

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data as valid UTF-8. A byte order mark is followed and dropped, so what
// Notepad and PowerShell write reads like any other file. Line ends stay as they are.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // what is ill-formed is replaced, not refused
	return strings.ToValidUTF8(string(text), "\ufffd")
}

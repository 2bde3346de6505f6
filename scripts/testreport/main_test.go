package main

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"
)

const sample = `package sample

import ("os"; "testing")

func TestPasses(t *testing.T)   { t.Log("chatter") }
func TestSkips(t *testing.T)    { t.Log("chatter"); t.Skip("no database") }
func TestSkipsToo(t *testing.T) { t.Skip("no database") }
func TestFails(t *testing.T)    { t.Error("wrong sum") }
func TestExits(t *testing.T)    { println("last words"); os.Exit(3) }
`

func TestReport(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"go.mod":           {Data: []byte("module sample\n")},
		"sample_test.go":   {Data: []byte(sample)},
		"broken/b_test.go": {Data: []byte("package broken\nvar _ = missing\n")},
	}); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for args, tt := range map[string]struct {
		want  string
		fails bool
	}{
		"-run Passes":       {"ok  \tsample", false},
		"-run Passes|Skips": {"SKIP\tno database\n\tsample TestSkips and 1 more\n1 passed, 0 failed, 2 skipped\n", false},
		"-run Passes|Fails": {"wrong sum", true},
		"-run Exits":        {"last words", true},
		"./broken":          {"undefined: missing", true},
	} {
		var out strings.Builder
		err := run(strings.Fields(args), &out)
		if got := out.String(); (err != nil) != tt.fails || !strings.Contains(got, tt.want) || strings.Contains(got, "chatter") {
			t.Errorf("%s: got error %v and\n%s\nwant %q", args, err, got, tt.want)
		}
	}
}

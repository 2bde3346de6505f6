package evidence_test

import (
	"fmt"
	"strings"
	"testing"

	"pitcrew/parsers/evidence"
)

// shape is a large log: routine output with one cause in it, a third of the way down.
type shape struct {
	name, routine, cause string
	stamped              bool
}

const download = "npm \x1b[32mhttp\x1b[39m fetch GET 200 https://npm.example.test/%[1]s/-/%[1]s-1.2.0.tgz 41ms (cache miss)\n"

var shapes = []shape{
	{"npm", download, "src/cart.ts(4,7): error TS2304: Cannot find name 'rate'.", false},
	{"timestamped", download, "src/cart.ts(4,7): error TS2304: Cannot find name 'rate'.", true},
	{"make", "gcc -O2 -Werror=format -c src/%[1]s.c -o build/error/%[1]s.o\n", "src/cart.c:14:5: akatsa: ez dago deklaratuta", false},
	{
		"gotest", "=== RUN   Test%[1]s\n    %[1]s_test.go:12: got the expected error\n--- PASS: Test%[1]s (0.01s)\n",
		"--- FAIL: TestTotal (0.00s)", false,
	},
	{"progress", strings.Repeat("\x1b[2K#7 sha256:4f4fb7 12.58MB / 41.20MB\r", 40) + "#7 %s done\n", "E: Unable to locate package vips", false},
	{"minified", `function %s(e){if(!e)throw new Error("no");return e.default};`, "TypeError: e is not iterable", false},
	{"logged", "10:00:01.123 ERROR [pool] %s did not answer, trying the next\n", "java.lang.OutOfMemoryError: Java heap space", false},
}

func (s shape) log(size int) string {
	routine := repeat(s.routine, 400)
	if s.stamped {
		routine = stamp(routine)
	}
	third := strings.Repeat(routine, 1+size/3/len(routine))
	head, tail, _ := strings.Cut(script("\x00"), "\x00")
	cause := "\n" + s.cause + "\n"
	if s.stamped {
		head, cause, tail = stamp(head), stamp(cause), stamp(tail)
	}
	return head + third + cause + third + third + tail
}

func stamp(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		b.WriteString("2026-01-05T10:00:00.000123Z 01O " + line)
	}
	return b.String()
}

func BenchmarkRead(b *testing.B) {
	for _, s := range shapes {
		for _, size := range []int{4, 100} {
			b.Run(fmt.Sprintf("%s/%dMiB", s.name, size), func(b *testing.B) {
				log := s.log(size << 20)
				b.SetBytes(int64(len(log)))
				for b.Loop() {
					if !strings.Contains(read(b, log, evidence.Options{}).Excerpt, s.cause) {
						b.Fatal("the cause is lost")
					}
				}
			})
		}
	}
}

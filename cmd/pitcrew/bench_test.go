package main

import (
	"fmt"
	"strings"
	"testing"

	"pitcrew/bot/stage"
)

// These run the real binary: once for each turn from a shell, and once for all turns under MCP.

func BenchmarkExplain(b *testing.B) {
	const line = "go: downloading example.test/module v1.2.3\n"
	for _, kib := range []int{16, 4 << 10, 40 << 10} {
		sh := shell{dir: b.TempDir()}
		log := tempFile(b, "job.log", stage.Trace("go build ./...", strings.Repeat(line, kib<<10/len(line))+compileError))
		b.Run(fmt.Sprint(kib, " KiB/shell"), func(b *testing.B) {
			for b.Loop() {
				sh.run(b, "explain", "--no-model", log).want(b, 0, compileError)
			}
		})
		b.Run(fmt.Sprint(kib, " KiB/mcp"), func(b *testing.B) {
			agent := sh.codingAgent(b)
			for b.Loop() {
				agent.call("explain", fmt.Sprintf(`{"source": %q}`, log), false)
			}
		})
	}
}

// BenchmarkReview has 30 new lines in each changed file, and a model that answers at once.
func BenchmarkReview(b *testing.B) {
	for _, files := range []int{20, 200} {
		c := newTopic(b)
		c.model.Follow(findsMinus)
		for i := range files - 1 {
			c.write(fmt.Sprint("part", i, ".go"), "package cart\n"+strings.Repeat(fmt.Sprintf("var _ = Total([]int{%d})\n", i), 29))
		}
		c.commit("cart.go", brokenCart)
		b.Run(fmt.Sprint(files, " files/shell"), func(b *testing.B) {
			for b.Loop() {
				c.run(b, "review").want(b, 1, "Subtracts each price")
			}
		})
		b.Run(fmt.Sprint(files, " files/mcp"), func(b *testing.B) {
			agent := c.codingAgent(b)
			for b.Loop() {
				agent.call("review", "{}", false)
			}
		})
	}
}

// BenchmarkFix has a recipe mend one file among many.
func BenchmarkFix(b *testing.B) {
	for _, size := range []int{200, 2000} {
		b.Run(fmt.Sprint(size, " files"), func(b *testing.B) {
			files := map[string]string{"tax.go": untidyGo}
			for i := range size - 1 {
				files[fmt.Sprintf("part%d/file%d.go", i/20, i)] = fmt.Sprintf("package part\n\nvar Rate%d = 1\n", i)
			}
			sh := brokenCheckout(b, files)
			for b.Loop() {
				sh.run(b, "fix", "--command", formatCheck).want(b, 0, "+var Tax = 19")
			}
		})
	}
}

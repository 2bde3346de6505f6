package retention

import (
	"os"
	"path/filepath"
	"time"

	"pitcrew/internal/sandbox"
)

// ClearFolders removes the checkouts and scratch folders that only a killed process can
// have left. No job runs for three hours, but the temporary folder is also used by
// commands, which have no such limit.
func ClearFolders(cacheDir, tempDir string, now time.Time) {
	clearIn(filepath.Join(cacheDir, "fixes"), now.Add(-3*time.Hour), "pitcrew-fix-*")
	clearIn(filepath.Join(cacheDir, "repositories"), now.Add(-3*time.Hour), "new-*", "*.old")
	clearIn(tempDir, now.Add(-24*time.Hour), "pitcrew-review-[0-9]*", "pitcrew-map-[0-9]*", "pitcrew-git-[0-9]*", "pitcrew-box-[0-9]*", "pitcrew-probe-[0-9]*")
}

func clearIn(dir string, before time.Time, patterns ...string) {
	entries, _ := os.ReadDir(dir) // which is made when it is first needed
	for _, entry := range entries {
		for _, pattern := range patterns {
			if ours, _ := filepath.Match(pattern, entry.Name()); !ours || !entry.IsDir() {
				continue
			}
			if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
				sandbox.Remove(filepath.Join(dir, entry.Name()))
			}
		}
	}
}

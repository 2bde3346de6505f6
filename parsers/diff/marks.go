package diff

import (
	"hash/crc32"
	"slices"
)

// Marks stand for the changed lines of a file, at four bytes each. A mark covers its
// line and the two beside it, but no number: a rebase without conflicts keeps it,
// while editing the line or moving it does not.
type Marks []byte

type mark [crc32.Size]byte

func (h Hunk) mark(i int) mark {
	sum := crc32.NewIEEE()
	for _, line := range h[max(i-1, 0):min(i+2, len(h))] {
		sum.Write(append([]byte{'\n', byte(line.Op)}, line.Text...))
	}
	return mark(sum.Sum(nil))
}

// Marks returns the marks of all changed lines.
func (f File) Marks() Marks {
	var marks Marks
	for _, hunk := range f.Hunks {
		for i, line := range hunk {
			if line.Op != Kept {
				m := hunk.mark(i)
				marks = append(marks, m[:]...)
			}
		}
	}
	return marks
}

// Since returns the file cut down to the changed lines that seen lacks, with margin
// lines around them, and how many of them there are. If a change was only taken
// back, nothing says where, and all of the file counts.
func (f File) Since(seen Marks, margin int) (fresh File, lines int) {
	left := map[mark]int{}
	for ; len(seen) >= crc32.Size; seen = seen[crc32.Size:] {
		left[mark(seen)]++
	}
	fresh = f
	fresh.Hunks = nil
	for _, hunk := range f.Hunks {
		var shown [][2]int
		for i, line := range hunk {
			if line.Op == Kept {
				continue
			}
			if m := hunk.mark(i); left[m] > 0 {
				left[m]--
				continue
			}
			lines++
			from, to := max(i-margin, 0), min(i+margin+1, len(hunk))
			if n := len(shown); n > 0 && from <= shown[n-1][1] {
				shown[n-1][1] = to
			} else {
				shown = append(shown, [2]int{from, to})
			}
		}
		for _, s := range shown {
			fresh.Hunks = append(fresh.Hunks, slices.Clip(hunk[s[0]:s[1]]))
		}
	}
	for _, count := range left {
		if lines == 0 && count > 0 {
			added, removed := f.Count()
			return f, added + removed
		}
	}
	return fresh, lines
}

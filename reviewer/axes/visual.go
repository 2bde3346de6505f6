package axes

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

const (
	maxScreenshots = 500
	maxImageBytes  = 20 << 20
	maxImagePixels = 25_000_000 // a full page, 1920 by 13,000
	maxTotalPixels = 2_000_000_000

	// noise is how far a colour channel, of 255, may move in a pixel that counts as the same.
	noise = 16
	// failAbove is the share of a screenshot's pixels that may differ with only a warning.
	failAbove = 0.01
)

// Visual compares the PNG and JPEG files in head with those of the same path in base,
// which is the target branch's. A zip.Reader serves as either, and nil as no files. Wanted,
// unless nil, picks among the paths. The axis does not apply if neither side has a screenshot.
func Visual(ctx context.Context, base, head fs.FS, wanted func(path string) bool) (_ Result, applies bool) {
	before, baseErr := screenshots(base, wanted)
	after, headErr := screenshots(head, wanted)
	switch err := cmp.Or(baseErr, headErr); {
	case err != nil:
		return unavailable(fmt.Sprintf("the screenshots cannot be listed: %v", err)), true
	case len(before)+len(after) == 0:
		return Result{}, false
	case len(before) == 0:
		return unavailable("the target branch has no screenshots to compare with"), true
	case len(after) == 0:
		return unavailable("the target branch has screenshots, and this change has none"), true
	}

	v := viewer{base: base, head: head}
	for _, name := range after {
		if !slices.Contains(before, name) {
			add(&v.comments, "%s is new", name)
		}
	}
	for i, name := range before {
		if i == maxScreenshots || v.pixels > maxTotalPixels || ctx.Err() != nil {
			add(&v.gaps, "%d of %d screenshots were not compared: the limits are %d screenshots, %d million pixels and the review's time",
				len(before)-i, len(before), maxScreenshots, maxTotalPixels/1_000_000)
			break
		}
		if !slices.Contains(after, name) {
			add(&v.gaps, "%s was not taken for this change", name)
		} else if err := v.compare(name); err != nil {
			add(&v.gaps, "%s was not compared: %v", name, err)
		} else {
			v.compared++
		}
	}
	return v.result(), true
}

func screenshots(files fs.FS, wanted func(string) bool) (names []string, err error) {
	if files == nil {
		return nil, nil
	}
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		isImage := slices.Contains([]string{".png", ".jpg", ".jpeg"}, strings.ToLower(path.Ext(name)))
		if err == nil && isImage && entry.Type().IsRegular() && (wanted == nil || wanted(name)) {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

type viewer struct {
	tally
	base, head fs.FS
	pixels     int // decoded so far
}

func (v *viewer) compare(name string) error {
	before, baseErr := open(v.base, name)
	after, headErr := open(v.head, name)
	if err := cmp.Or(headErr, baseErr); err != nil || bytes.Equal(before.data, after.data) {
		return err
	}
	if before.size != after.size {
		add(&v.faults, "%s went from %d×%d to %d×%d", name, before.size.X, before.size.Y, after.size.X, after.size.Y)
		return nil
	}
	area := after.size.X * after.size.Y
	v.pixels += 2 * area
	was, _, baseErr := image.Decode(bytes.NewReader(before.data))
	is, _, headErr := image.Decode(bytes.NewReader(after.data))
	if err := cmp.Or(headErr, baseErr); err != nil {
		return err
	}
	if count, where := difference(was, is); count > 0 {
		share, reasons := float64(count)/float64(area), &v.doubts
		if share > failAbove {
			reasons = &v.faults
		}
		add(reasons, "%s differs in %d pixels (%.2f%%), from %v to %v", name, count, 100*share, where.Min, where.Max)
	}
	return nil
}

// A screenshot is an image that is within the limits, and not yet decoded.
type screenshot struct {
	data []byte
	size image.Point
}

func open(files fs.FS, name string) (screenshot, error) {
	file, err := files.Open(name)
	if err != nil {
		return screenshot{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxImageBytes+1))
	if err != nil {
		return screenshot{}, err
	}
	if len(data) > maxImageBytes {
		return screenshot{}, fmt.Errorf("it is over %d MiB", maxImageBytes>>20)
	}
	header, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && header.Width*header.Height > maxImagePixels {
		err = fmt.Errorf("it has over %d million pixels", maxImagePixels/1_000_000)
	}
	return screenshot{data, image.Pt(header.Width, header.Height)}, err
}

// difference counts the pixels that differ in two images of one size, and returns the box around them.
func difference(a, b image.Image) (count int, where image.Rectangle) {
	// Every decoded image has this method, which does not allocate as At does.
	first, second, size := a.(image.RGBA64Image), b.(image.RGBA64Image), a.Bounds().Max
	for y := range size.Y {
		for x := range size.X {
			if distance(first.RGBA64At(x, y), second.RGBA64At(x, y)) > noise {
				count++
				where = where.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return count, where
}

func distance(p, q color.RGBA64) uint16 {
	apart := func(a, b uint16) uint16 { return max(a, b) - min(a, b) }
	return max(apart(p.R, q.R), apart(p.G, q.G), apart(p.B, q.B), apart(p.A, q.A)) / 0x101
}

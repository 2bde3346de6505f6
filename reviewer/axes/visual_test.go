package axes_test

import (
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
	"testing/fstest"

	"pitcrew/reviewer/axes"
)

// page is white, with a square of the given side and shade at (10,20).
func page(height, side int, shade uint8) image.Image {
	img := image.NewRGBA(image.Rect(0, 0, 100, height))
	draw.Draw(img, img.Bounds(), image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(10, 20, 10+side, 20+side), image.NewUniform(color.Gray{Y: shade}), image.Point{}, draw.Src)
	return img
}

func asPNG(img image.Image) string {
	var out strings.Builder
	_ = png.Encode(&out, img) // it cannot fail to write
	return out.String()
}

func asJPEG(img image.Image, quality int) string {
	var out strings.Builder
	_ = jpeg.Encode(&out, img, &jpeg.Options{Quality: quality}) // it cannot fail to write
	return out.String()
}

func (f files) fs() fstest.MapFS {
	tree := fstest.MapFS{}
	for name, content := range f {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return tree
}

func TestVisual(t *testing.T) {
	blank := asPNG(page(100, 0, 0))
	home := func(content string) files { return files{"shots/home.png": content} }
	many := files{}
	for i := range 502 {
		many[fmt.Sprint(i, ".png")] = blank
	}
	for name, c := range map[string]struct {
		base, head files
		verdict    axes.Verdict
		reason     string
	}{
		"no screenshots":     {files{"a.txt": "1"}, files{"a.txt": "2", "coverage/arrow.png": blank}, "", ""},
		"the same":           {home(blank), home(blank), axes.Pass, ""},
		"a faint difference": {home(blank), home(asPNG(page(100, 50, 255-16))), axes.Pass, ""},
		"JPEG's noise":       {files{"a.JPG": asJPEG(page(100, 30, 0), 95)}, files{"a.JPG": asJPEG(page(100, 30, 0), 98)}, axes.Pass, ""},
		"a new one":          {home(blank), files{"shots/home.png": blank, "cart.png": blank}, axes.Pass, "cart.png is new"},
		"one in a hundred":   {home(blank), home(asPNG(page(100, 10, 255-17))), axes.Warn, "shots/home.png differs in 100 pixels (1.00%), from (10,20) to (20,30)"},
		"more than that":     {home(blank), home(asPNG(page(100, 11, 0))), axes.Fail, "121 pixels"},
		"another size":       {home(blank), home(asPNG(page(120, 0, 0))), axes.Fail, "from 100×100 to 100×120"},
		"one is missing":     {files{"shots/home.png": blank, "cart.png": blank}, home(blank), axes.Partial, "cart.png was not taken"},
		"too many":           {many, many, axes.Partial, "2 of 502"},
		"no baseline":        {nil, home(blank), axes.Unavailable, "target branch has no"},
		"none taken":         {home(blank), nil, axes.Unavailable, "this change has none"},
		"both are no image":  {home("oops"), home("oops"), axes.Unavailable, "unknown format"},
		"cut short":          {home(blank), home(blank[:60]), axes.Unavailable, "was not compared"},
		"too many bytes":     {home(blank), home(blank + strings.Repeat(" ", 20<<20)), axes.Unavailable, "over 20 MiB"},
		"too many pixels":    {home(blank), home(asPNG(image.NewGray(image.Rect(0, 0, 5001, 5000)))), axes.Unavailable, "25 million pixels"},
	} {
		t.Run(name, func(t *testing.T) {
			got, applies := axes.Visual(t.Context(), c.base.fs(), c.head.fs(), func(path string) bool { return !strings.HasPrefix(path, "coverage/") })
			expect(t, got, applies, c.verdict, c.reason)
		})
	}

	over, cancel := context.WithCancel(t.Context())
	cancel()
	got, applies := axes.Visual(over, many.fs(), many.fs(), nil)
	expect(t, got, applies, axes.Unavailable, "502 of 502")
}

package axes

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"pitcrew/internal/git"
	"pitcrew/parsers/lazy"
)

// maxDocumentBytes limits an OpenAPI document together with the files that it refers to.
const maxDocumentBytes = 16 << 20

// A Repo reads the files of a revision. A *git.Repo is one.
type Repo interface {
	Files(ctx context.Context, revision string) ([]git.File, error)
	ReadBlobs(ctx context.Context, ids []string, visit func(id string, content []byte) error) error
}

// The documents in these folders are not the project's own promises.
var foreignFolders = []string{"node_modules", "vendor", "third_party", "testdata", "fixtures", "__fixtures__"}

var (
	versionKey = lazy.Regexp(`(?:openapi|swagger)["']?\s*:\s*["']?[23]\.\d`)
	fileRef    = lazy.Regexp(`\$ref["']?\s*:\s*(?:[>|]-?\s+)?(?:["']([^"'#\n]+)|([^"'#\s,}>|]+))`)
)

// A tree is the YAML and JSON files of a revision, by path.
type tree map[string]git.File

func listTree(ctx context.Context, repo Repo, revision string) (tree, error) {
	files, err := repo.Files(ctx, revision)
	t := tree{}
	for _, f := range files {
		if f.Mode.IsFile() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(f.Path))) {
			t[f.Path] = f
		}
	}
	return t, err
}

// A glance is what a file shows without being loaded.
type glance struct {
	isDocument bool
	swagger    bool // version 2
	title      string
	refs       []string // other files, as written
}

// glanceAt reads every file that is small enough, since a document may have any name. The result is by blob.
func glanceAt(ctx context.Context, repo Repo, trees ...tree) (map[string]glance, error) {
	glances := map[string]glance{}
	var blobs []string
	for _, t := range trees {
		for name, f := range t {
			if lower := strings.ToLower(name); f.Size > maxDocumentBytes {
				glances[f.Blob] = glance{isDocument: strings.Contains(lower, "openapi") || strings.Contains(lower, "swagger")}
			} else {
				blobs = append(blobs, f.Blob)
			}
		}
	}
	slices.Sort(blobs)
	return glances, repo.ReadBlobs(ctx, slices.Compact(blobs), func(blob string, content []byte) error {
		glances[blob] = glanceOf(content)
		return nil
	})
}

func glanceOf(content []byte) (g glance) {
	for _, match := range fileRef().FindAllSubmatch(content, -1) {
		if ref, err := url.Parse(string(match[1]) + string(match[2])); err == nil && ref.Host == "" {
			g.refs = append(g.refs, ref.Path)
		}
	}
	if !bytes.Contains(content, []byte("openapi")) && !bytes.Contains(content, []byte("swagger")) || !versionKey().Match(content) {
		return g
	}
	var top struct {
		OpenAPI, Swagger string
		Info             struct{ Title string }
	}
	// What names a version and does not parse is a broken document, not some other file.
	err := yaml.Unmarshal(content, &top)
	g.isDocument, g.swagger, g.title = err != nil || top.OpenAPI+top.Swagger != "", top.Swagger != "", top.Info.Title
	return g
}

// A document is an OpenAPI document in one revision.
type document struct {
	glance
	path  string
	files tree // itself, and all that it refers to
}

func (t tree) documents(glances map[string]glance) (documents []document) {
	for _, name := range slices.Sorted(maps.Keys(t)) {
		foreign := slices.ContainsFunc(strings.Split(path.Dir(name), "/"), func(folder string) bool { return slices.Contains(foreignFolders, folder) })
		if g := glances[t[name].Blob]; g.isDocument && !foreign {
			d := document{glance: g, path: name, files: tree{}}
			t.follow(name, glances, d.files)
			documents = append(documents, d)
		}
	}
	return documents
}

func (t tree) follow(name string, glances map[string]glance, reached tree) {
	file, exists := t[name]
	if _, seen := reached[name]; seen || !exists {
		return
	}
	reached[name] = file
	for _, ref := range glances[file.Blob].refs {
		t.follow(path.Join(path.Dir(name), ref), glances, reached)
	}
}

// successor finds what has become of a document. It may have moved to one of the newcomers.
func (d document) successor(after, before []document) int {
	if i := slices.IndexFunc(after, func(a document) bool { return a.path == d.path }); i >= 0 {
		return i
	}
	return slices.IndexFunc(after, func(a document) bool {
		newcomer := !slices.ContainsFunc(before, func(b document) bool { return b.path == a.path })
		return newcomer && (a.title == d.title || path.Base(a.path) == path.Base(d.path))
	})
}

func (d document) read(ctx context.Context, repo Repo) (*version, error) {
	names := slices.Sorted(maps.Keys(d.files))
	var blobs []string
	var size int64
	for _, name := range names {
		blobs, size = append(blobs, d.files[name].Blob), size+d.files[name].Size
	}
	if size > maxDocumentBytes {
		return nil, fmt.Errorf("it is over %d MiB", maxDocumentBytes>>20)
	}
	v := &version{Path: d.path, Swagger: d.swagger, Files: map[string][]byte{}}
	return v, repo.ReadBlobs(ctx, blobs, func(_ string, content []byte) error {
		v.Files[names[0]], names = bytes.TrimPrefix(content, []byte("\ufeff")), names[1:]
		return nil
	})
}

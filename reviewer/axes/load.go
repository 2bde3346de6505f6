package axes

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"path"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3conv"
	"github.com/oasdiff/oasdiff/flatten/allof"
	"github.com/oasdiff/oasdiff/flatten/commonparams"
	"github.com/oasdiff/oasdiff/flatten/headers"
	"github.com/oasdiff/yaml"
)

// load returns a document in one form, so that a new way to write the same promise is no change.
func (d document) load(ctx context.Context, repo Repo) (spec *openapi3.T, err error) {
	defer survive(&err)
	contents, err := d.read(ctx, repo)
	if err != nil {
		return nil, err
	}
	loader := openapi3.NewLoader()
	loader.Context = ctx
	// This is the loader's only way to a file: it reaches neither the network nor the disk.
	loader.ReadFromURIFunc = func(_ *openapi3.Loader, ref *url.URL) ([]byte, error) {
		file, found := d.files[path.Clean(ref.Path)]
		if !found || ref.Scheme+ref.Host != "" {
			return nil, fmt.Errorf("%s is not a YAML or JSON file in the repository", ref.Redacted())
		}
		return contents[file.Blob], nil
	}
	content, location := contents[d.files[d.path].Blob], &url.URL{Path: d.path}
	if d.swagger {
		spec, err = loadSwagger(loader, content, location)
	} else {
		spec, err = loader.LoadFromDataWithPath(content, location)
	}
	if err != nil {
		return nil, err
	}
	openapi3conv.Upgrade(spec)
	commonparams.Move(spec)
	headers.Lowercase(spec)
	return allof.MergeSpec(spec)
}

func loadSwagger(loader *openapi3.Loader, content []byte, location *url.URL) (*openapi3.T, error) {
	var old openapi2.T
	if _, err := yaml.Unmarshal(content, &old, yaml.DecodeOpts{DisableTimestamps: true}); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3WithLoader(&old, loader, location)
}

// read returns the document's files by blob.
func (d document) read(ctx context.Context, repo Repo) (map[string][]byte, error) {
	var blobs []string
	var size int64
	for _, f := range d.files {
		blobs, size = append(blobs, f.Blob), size+f.Size
	}
	if size > maxDocumentBytes {
		return nil, fmt.Errorf("it is over %d MiB", maxDocumentBytes>>20)
	}
	contents := map[string][]byte{}
	return contents, repo.ReadBlobs(ctx, blobs, func(blob string, content []byte) error {
		contents[blob] = bytes.TrimPrefix(content, []byte("\ufeff"))
		return nil
	})
}

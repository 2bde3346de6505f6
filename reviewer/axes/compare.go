package axes

import (
	"cmp"
	"fmt"
	"net/url"
	"path"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3conv"
	"github.com/oasdiff/oasdiff/checker"
	"github.com/oasdiff/oasdiff/diff"
	"github.com/oasdiff/oasdiff/flatten/allof"
	"github.com/oasdiff/oasdiff/flatten/commonparams"
	"github.com/oasdiff/oasdiff/flatten/headers"
	"github.com/oasdiff/oasdiff/load"
	"github.com/oasdiff/yaml"
)

// A comparison is of two versions of a document. One that is new has no Before.
type comparison struct {
	Before, After *version
	// MergeAllOf lets a property move between the parts of an allOf without being a change.
	MergeAllOf bool
}

// A version holds the contents of a document and of all that it refers to, by path.
type version struct {
	Path    string
	Swagger bool
	Files   map[string][]byte
}

// An outcome has the changes that break clients and those that may, or else says why there is none.
type outcome struct {
	Faults, Doubts []string
	Unreadable     string
}

func (c comparison) run() (o outcome, err error) {
	after, err := c.After.load()
	if err != nil {
		return outcome{Unreadable: fmt.Sprintf("%s cannot be read: %v", c.After.Path, err)}, nil
	}
	if c.Before == nil {
		return o, nil
	}
	before, err := c.Before.load()
	if err != nil {
		return outcome{Unreadable: fmt.Sprintf("%s cannot be read as it was before the change: %v", c.Before.Path, err)}, nil
	}
	if c.MergeAllOf {
		var beforeErr error
		before, beforeErr = allof.MergeSpec(before)
		after, err = allof.MergeSpec(after)
		if err := cmp.Or(err, beforeErr); err != nil {
			return o, err
		}
	}
	differences, sources, err := diff.GetWithOperationsSourcesMap(diff.NewConfig(), &load.SpecInfo{Spec: before}, &load.SpecInfo{Spec: after})
	if err != nil {
		return o, err
	}
	english := checker.NewDefaultLocalizer()
	for _, change := range checker.CheckBackwardCompatibility(checker.NewConfig(checker.GetAllChecks()), differences, sources) {
		reasons, place := &o.Doubts, c.After.Path
		if change.GetLevel() == checker.ERR {
			reasons = &o.Faults
		}
		if change.GetPath() != "" {
			place += ", " + change.GetOperation() + " " + change.GetPath()
		}
		add(reasons, "%s: %s", place, change.GetUncolorizedText(english))
	}
	return o, nil
}

// load returns a document in one form, so that a new way to write the same promise is no change.
func (v *version) load() (spec *openapi3.T, err error) {
	loader := openapi3.NewLoader()
	// This is the loader's only way to a file: it reaches neither the network nor the disk.
	loader.ReadFromURIFunc = func(_ *openapi3.Loader, ref *url.URL) ([]byte, error) {
		content, found := v.Files[path.Clean(ref.Path)]
		if !found || ref.Scheme+ref.Host != "" {
			return nil, fmt.Errorf("%s is not a YAML or JSON file in the repository", ref.Redacted())
		}
		return content, nil
	}
	if location := (&url.URL{Path: v.Path}); v.Swagger {
		spec, err = loadSwagger(loader, v.Files[v.Path], location)
	} else {
		spec, err = loader.LoadFromDataWithPath(v.Files[v.Path], location)
	}
	if err != nil {
		return nil, err
	}
	openapi3conv.Upgrade(spec)
	commonparams.Move(spec)
	headers.Lowercase(spec)
	return spec, nil
}

func loadSwagger(loader *openapi3.Loader, content []byte, location *url.URL) (*openapi3.T, error) {
	var old openapi2.T
	if _, err := yaml.Unmarshal(content, &old, yaml.DecodeOpts{DisableTimestamps: true}); err != nil {
		return nil, err
	}
	return openapi2conv.ToV3WithLoader(&old, loader, location)
}

package gitlabsim

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func (run *jobRun) unpackArtifacts() error {
	for name, body := range run.inherited {
		name = filepath.Join(run.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(body), 0o755)); err != nil {
			return err
		}
	}
	return nil
}

// packArtifacts collects the files that artifacts:paths names, and those in the folders that it names.
func (run *jobRun) packArtifacts(passed bool) Files {
	wanted, files, checkout := run.build.script.Artifacts, Files{}, os.DirFS(run.dir)
	if wanted.When != always && passed == (wanted.When == onFailure) {
		return nil
	}
	for _, pattern := range wanted.Paths {
		pattern = path.Clean(pattern)
		names, _ := doublestar.Glob(checkout, "{"+pattern+","+pattern+"/**}", doublestar.WithFilesOnly(), doublestar.WithNoFollow())
		for _, name := range names {
			if body, err := fs.ReadFile(checkout, name); err == nil {
				files[name] = string(body)
			}
		}
	}
	return files
}

func getArtifact(r *request) *reply {
	name := r.PathValue("path")
	if !fs.ValidPath(name) {
		return refuse(http.StatusBadRequest, "400 Bad request")
	}
	body, found := r.job.job.Artifacts[name]
	if !found {
		return notFound("")
	}
	return content("application/octet-stream", body)
}

func getArtifactsArchive(r *request) *reply {
	files := r.job.job.Artifacts
	if len(files) == 0 {
		return notFound("")
	}
	var body strings.Builder
	archive := zip.NewWriter(&body)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(io.WriteString(must(archive.Create(name)), files[name]))
	}
	require(archive.Close() == nil, "cannot pack the artifacts of job %d", r.job.ID)
	return content("application/octet-stream", body.String())
}

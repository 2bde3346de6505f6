package trace

import (
	"bytes"

	"pitcrew/parsers/lazy"
)

// Section is a stage of the runner's work. Sections that a script opens count as the stage around them.
type Section uint8

// The sections, in the order in which a GitLab runner goes through them.
const (
	NoSection Section = iota
	ResolveSecrets
	PrepareExecutor
	PrepareScript
	GetSources
	RestoreCache
	DownloadArtifacts
	StepScript
	AfterScript
	ArchiveCache
	UploadOnSuccess
	ArchiveCacheOnFailure
	UploadOnFailure
	Cleanup
)

// sections holds each name, and the heading that stands for it in a log copied from the job page.
var sections = [...]struct{ name, heading string }{
	ResolveSecrets:        {"resolve_secrets", "Resolving secrets"},
	PrepareExecutor:       {"prepare_executor", `Preparing the "`},
	PrepareScript:         {"prepare_script", "Preparing environment"},
	GetSources:            {"get_sources", "Getting source from Git repository"},
	RestoreCache:          {"restore_cache", "Restoring cache"},
	DownloadArtifacts:     {"download_artifacts", "Downloading artifacts"},
	StepScript:            {"step_script", `Executing "step_`},
	AfterScript:           {"after_script", "Running after_script"},
	ArchiveCache:          {"archive_cache", "Saving cache for successful job"},
	UploadOnSuccess:       {"upload_artifacts_on_success", "Uploading artifacts for successful job"},
	ArchiveCacheOnFailure: {"archive_cache_on_failure", "Saving cache for failed job"},
	UploadOnFailure:       {"upload_artifacts_on_failure", "Uploading artifacts for failed job"},
	Cleanup:               {"cleanup_file_variables", "Cleaning up project directory"},
}

// String returns the runner's name for the section.
func (s Section) String() string { return sections[s].name }

// CanFail reports whether a job that got as far as this section, and no
// further, failed in it. The others run after a failure too.
func (s Section) CanFail() bool { return s <= StepScript || s == UploadOnSuccess }

func sectionNamed(name string) Section {
	if name == "build_script" || name == "step_run" {
		return StepScript
	}
	for s, section := range sections {
		if section.name == name {
			return Section(s)
		}
	}
	return NoSection
}

const (
	markerStart = "section_"
	maxMarker   = 256
)

var markerPattern = lazy.Regexp(`section_(start|end):\d+:([\w.-]+)(?:\[[^\]]*\])?$`)

// findMarker returns where the section marker that ends text begins, or -1.
func findMarker(text []byte) (at int, opens bool, name string) {
	from := max(0, len(text)-maxMarker)
	if bytes.IndexByte(text[from:], '_') < 0 || !bytes.Contains(text[from:], []byte(markerStart)) {
		return -1, false, ""
	}
	m := markerPattern().FindSubmatchIndex(text[from:])
	if m == nil {
		return -1, false, ""
	}
	return from + m[0], text[from+m[2]] == 's', string(text[from+m[4] : from+m[5]])
}

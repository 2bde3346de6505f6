// Package signatures says why a job failed and whose failure it is, from the
// evidence of its log and GitLab's failure reason, without a model.
//
// A signature recognises one kind of message. The built-in ones are the YAML
// files in catalogue/, and operators and projects put their own in front. Many
// may match one log: decide.go weighs them against each other.
package signatures

import "pitcrew/parsers/evidence"

// Owner is who has to act on a failure.
type Owner string

// The owners. Unknown stands wherever the evidence is ambiguous.
const (
	Developer      Owner = "developer"
	Infrastructure Owner = "infrastructure"
	Unknown        Owner = "unknown"
)

var owners = []Owner{Developer, Infrastructure, Unknown}

// Category is the kind of a failure.
type Category string

// The categories, all of them: a signature with another one is refused.
const (
	Build        Category = "build"        // compiling, linking, bundling, packaging
	Types        Category = "types"        // a type checker's finding
	Lint         Category = "lint"         // a linter's finding
	Format       Category = "format"       // a formatter would change a file
	Dependencies Category = "dependencies" // resolving, locking or auditing packages
	Test         Category = "test"         // a failed test, or too little coverage
	DockerBuild  Category = "docker-build" // a Dockerfile or one of its steps
	Nginx        Category = "nginx"        // nginx refuses its configuration
	Deploy       Category = "deploy"       // Ansible, Helm, Kubernetes, Terraform, environments
	Git          Category = "git"          // cloning, merging, pushing
	Script       Category = "script"       // the job's commands, or a program that they run
	CIConfig     Category = "ci-config"    // the pipeline's definition
	Runner       Category = "runner"       // the runner, its executor, or GitLab itself
	Registry     Category = "registry"     // an image or package registry
	Network      Category = "network"      // DNS, connections, TLS, a server's errors
	Disk         Category = "disk"         // no space left
	Memory       Category = "memory"       // out of memory, or killed for it
	Timeout      Category = "timeout"      // a time limit
	Access       Category = "access"       // credentials, permissions, policy
	Unclassified Category = "unknown"      // none of these, as far as is known
)

var categories = []Category{
	Build, Types, Lint, Format, Dependencies, Test, DockerBuild, Nginx, Deploy, Git,
	Script, CIConfig, Runner, Registry, Network, Disk, Memory, Timeout, Access, Unclassified,
}

// Advice is what to do next, in one or two short steps for each side.
type Advice struct {
	Developer      []string `json:"developer,omitempty"      yaml:"developer"`
	Infrastructure []string `json:"infrastructure,omitempty" yaml:"infrastructure"`
}

// Diagnosis is the rules' answer. Its summary and advice quote the log, and may
// come from a project's own file, so they are foreign text to whoever posts them.
type Diagnosis struct {
	Signature string // the id of the signature that decided; empty if none matched
	Owner     Owner
	Category  Category
	Summary   string // the cause, in one sentence of plain text
	Advice    Advice
	Line      evidence.Line // the line that decided, if any
}

package gitlabsim

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// Files are a commit's changes, by path. A file that starts with "#!" is executable.
type Files map[string]string

// Deleted, as a file's content, removes the file.
const Deleted = "\x00deleted"

// repository is a bare git repository, made with its first commit. The maps
// mirror what git holds, which spares most look-ups a process.
type repository struct {
	s        *Server
	dir      string
	branches map[string]*commit
	commits  map[string]*commit
}

type commit struct {
	sha, message string
	parents      []string
	author       *User // nil for a commit that is made up, and not in git
	time         time.Time
}

func (c *commit) inGit() bool { return c.author != nil }

func (c *commit) title() string {
	title, _, _ := strings.Cut(c.message, "\n")
	return title
}

func madeUpSHA(seed string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(seed))) }

// runGit runs git apart from the machine's configuration.
func runGit(dir, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_LITERAL_PATHSPECS=1"}
	out, err := cmd.Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		err = fmt.Errorf("git %s: %w: %s", args[0], err, exit.Stderr)
	}
	return string(out), err
}

func (g *repository) git(args ...string) (string, error) {
	if g.dir == "" {
		return "", errors.New("the repository is empty")
	}
	return runGit(g.dir, "", args...)
}

// write adds a commit to a branch. Its files are those of base, a tree, or else
// of its first parent, with the changes applied.
func (g *repository) write(branch string, c *commit, base string, changes Files) *commit {
	require(c.author != nil, "a commit needs an author")
	if g.dir == "" {
		g.dir = g.s.tempDir()
		must(g.git("init", "--quiet", "--bare", "--template=", "--initial-branch="+branch))
	}
	c.time = g.s.Now().Truncate(time.Second)
	var in strings.Builder
	fmt.Fprintf(&in, "commit refs/heads/%s\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%s\n",
		branch, c.author.Name, c.author.Email, c.time.Unix(), len(c.message), c.message)
	for i, parent := range c.parents {
		fmt.Fprintln(&in, []string{"from", "merge"}[min(i, 1)], parent)
	}
	if base != "" {
		fmt.Fprintf(&in, "M 040000 %s \"\"\n", base)
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch body := changes[name]; {
		case body == Deleted:
			fmt.Fprintf(&in, "D %s\n", name)
		case strings.HasPrefix(body, "#!"):
			fmt.Fprintf(&in, "M 100755 inline %s\ndata %d\n%s\n", name, len(body), body)
		default:
			fmt.Fprintf(&in, "M 100644 inline %s\ndata %d\n%s\n", name, len(body), body)
		}
	}
	in.WriteString("\nget-mark :1\n")
	c.sha = strings.TrimSpace(must(runGit(g.dir, in.String(), "fast-import", "--quiet")))
	g.commits[c.sha], g.branches[branch] = c, c
	return c
}

// resolve finds the commit that a revision names in git, or nil.
func (g *repository) resolve(revision string) *commit {
	if c := g.branches[revision]; c != nil {
		return c
	}
	if c := g.commits[revision]; c != nil {
		return c
	}
	return g.commitFrom("rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{commit}")
}

// commitFrom runs a command that prints one commit, or fails if there is none.
func (g *repository) commitFrom(args ...string) *commit {
	out, _ := g.git(args...)
	return g.commits[strings.TrimSpace(out)]
}

func (g *repository) mergeBase(commits ...*commit) *commit {
	return g.commitFrom(append([]string{"merge-base"}, each(commits, func(c *commit) string { return c.sha })...)...)
}

// log lists commits, newest first.
func (g *repository) log(args ...string) []*commit {
	out := must(g.git(append([]string{"rev-list", "--date-order"}, args...)...))
	return each(strings.Fields(out), func(sha string) *commit { return g.commits[sha] })
}

// mergedTree merges two commits in memory; clean is false on a conflict.
func (g *repository) mergedTree(ours, theirs *commit) (tree string, clean bool) {
	out, err := g.git("merge-tree", "--write-tree", ours.sha, theirs.sha)
	require(out != "", "cannot merge (that takes git 2.38 or later): %v", err)
	return strings.TrimSpace(out), err == nil
}

func (g *repository) file(c *commit, name string) (body string, found bool) {
	body, err := g.git("cat-file", "blob", c.sha+":"+name)
	return body, err == nil
}

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// change is one file of a diff.
type change struct {
	oldPath, newPath, oldMode, newMode string
	kind                               byte // git's letter: A, D, M or R
	patch                              string
}

func (g *repository) diff(from, to string) []change {
	out := must(g.git("diff-tree", "-r", "-z", "--find-renames", "--raw", "--patch", from, to))
	if out == "" {
		return nil
	}
	list, patches, _ := strings.Cut(out, "\x00\x00")
	fields := strings.Split(list, "\x00")
	var changes []change
	for patch := range strings.SplitSeq(strings.TrimSuffix(patches, "\n"), "\ndiff --git ") {
		meta := strings.Fields(fields[0][1:]) // ":old-mode new-mode old-id new-id kind"
		c := change{fields[1], fields[1], meta[0], meta[1], meta[4][0], patch + "\n"}
		if fields = fields[2:]; c.kind == 'R' {
			c.newPath, fields = fields[0], fields[1:]
		}
		changes = append(changes, c)
	}
	return changes
}

// Commit pushes a commit and returns its SHA. A new branch starts from the
// default branch. It starts no pipeline.
func (p *Project) Commit(branch string, author *User, message string, files Files) string {
	defer p.s.lock()()
	return p.commit(branch, author, message, files).sha
}

func (p *Project) commit(branch string, author *User, message string, files Files) *commit {
	c := &commit{message: message, author: author, parents: []string{}}
	for _, start := range []string{p.settings.DefaultBranch, branch} {
		if tip := p.repo.branches[start]; tip != nil {
			c.parents = []string{tip.sha}
		}
	}
	p.pushed(branch, author, p.repo.write(branch, c, "", files))
	return c
}

// Branch creates a branch at a revision, or force-pushes it there.
func (p *Project) Branch(name string, pusher *User, revision string) {
	defer p.s.lock()()
	c := p.repo.resolve(revision)
	require(c != nil, "%s has no revision %q", p.Path, revision)
	must(p.repo.git("update-ref", "refs/heads/"+name, c.sha))
	p.repo.branches[name] = c
	p.pushed(name, pusher, c)
}

func (p *Project) pushed(branch string, pusher *User, tip *commit) {
	p.recordActivity()
	for _, m := range p.bySource[branch] {
		if m.state == Opened && m.head() != tip {
			m.push(pusher, tip)
		}
	}
}

// tip is the commit that a ref points at. For a ref that is not in git it makes
// one up, always the same, so that a project needs no repository to have a history.
func (p *Project) tip(ref string) *commit {
	if m := p.mergeRequestAt(ref); m != nil {
		return m.head()
	}
	if t := p.tag(ref); t != nil {
		return t.commit
	}
	if c := p.repo.resolve(ref); c != nil {
		return c
	}
	if proposals := p.bySource[ref]; len(proposals) > 0 {
		return proposals[len(proposals)-1].head()
	}
	return p.knownTip(ref)
}

// knownTip is tip for a branch, without asking git.
func (p *Project) knownTip(branch string) *commit {
	if c := p.repo.branches[branch]; c != nil {
		return c
	}
	return p.madeUp(madeUpSHA(p.Path + " " + branch))
}

func (p *Project) madeUp(sha string) *commit {
	return &commit{sha: sha, message: "Update the project", parents: []string{}, time: p.created}
}

package gitlabsim

import (
	"cmp"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Files are a commit's changes, by path. A file that starts with "#!" is executable.
type Files map[string]string

// Deleted is the content that removes a file.
const Deleted = "\x00deleted"

// repository is a bare git repository, made with its first commit. The maps
// mirror what git holds, which spares most look-ups a process.
type repository struct {
	s        *Server
	dir      string
	branches map[string]*commit
	commits  map[string]*commit
	madeUp   map[string]bool    // ids that git need not be asked about
	files    map[string]*string // that have been asked for, by commit and name; nil if there is none
}

type commit struct {
	sha, message string
	parents      []string
	author       *User // who made or pushed it; nil for a commit that is made up, and not in git
	name, email  string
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
	return runGitWith(nil, dir, input, args...)
}

func runGitWith(env []string, dir, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(context.Background(), "git", args...)
	cmd.Dir, cmd.Stdin = dir, strings.NewReader(input)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_LITERAL_PATHSPECS=1"}
	cmd.Env = append(cmd.Env, env...)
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

// create makes the repository, unless it exists.
func (g *repository) create(defaultBranch string) {
	if g.dir == "" {
		g.dir = g.s.tempDir()
		must(g.git("init", "--quiet", "--bare", "--template=", "--initial-branch="+defaultBranch))
	}
}

// learn mirrors the commits that a push brought, and returns the one at its tip, or nil if that is no commit.
func (g *repository) learn(tip string, pusher *User) *commit {
	out, _ := g.git("log", "-z", "--format=%H%n%P%n%an%n%ae%n%ct%n%B", tip, "--not", "--all", "--")
	for entry := range strings.SplitSeq(out, "\x00") {
		if f := strings.SplitN(entry, "\n", 6); len(f) == 6 && g.commits[f[0]] == nil {
			g.commits[f[0]] = &commit{
				sha: f[0], parents: strings.Fields(f[1]), author: pusher, name: f[2], email: f[3],
				time: time.Unix(must(strconv.ParseInt(f[4], 10, 64)), 0), message: f[5],
			}
		}
	}
	return g.resolve(tip)
}

// adopt points a ref at a commit of this or another repository.
func (g *repository) adopt(ref string, from *repository, tip *commit) {
	if g.commits[tip.sha] != nil {
		must(g.git("update-ref", ref, tip.sha))
		return
	}
	must(g.git("fetch", "--quiet", "--no-tags", "--no-auto-gc", from.dir, "+"+tip.sha+":"+ref))
	for missing := []string{tip.sha}; len(missing) > 0; missing = missing[1:] {
		if c := from.commits[missing[0]]; g.commits[c.sha] == nil {
			g.commits[c.sha], missing = c, append(missing, c.parents...)
		}
	}
}

// write adds a commit to a branch. Its files are those of base, a tree, or else
// of its first parent, with the changes applied.
func (g *repository) write(branch string, c *commit, base string, changes Files) *commit {
	require(c.author != nil, "a commit needs an author")
	g.create(branch)
	c.name, c.email, c.time = c.author.Name, c.author.Email, g.s.Now().Truncate(time.Second)
	var in strings.Builder
	fmt.Fprintf(&in, "commit refs/heads/%s\nmark :1\ncommitter %s <%s> %d +0000\ndata %d\n%s\n",
		branch, c.name, c.email, c.time.Unix(), len(c.message), c.message)
	for i, parent := range c.parents {
		fmt.Fprintln(&in, []string{"from", "merge"}[min(i, 1)], parent)
	}
	if base != "" {
		fmt.Fprintf(&in, "M 040000 %s \"\"\n", base)
	}
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		switch body := changes[name]; {
		case body == Deleted:
			fmt.Fprintf(&in, "D %s\n", quoted(name))
		case strings.HasPrefix(body, "#!"):
			fmt.Fprintf(&in, "M 100755 inline %s\ndata %d\n%s\n", quoted(name), len(body), body)
		default:
			fmt.Fprintf(&in, "M 100644 inline %s\ndata %d\n%s\n", quoted(name), len(body), body)
		}
	}
	in.WriteString("\nget-mark :1\n")
	c.sha = strings.TrimSpace(must(runGit(g.dir, in.String(), "fast-import", "--quiet")))
	g.commits[c.sha], g.branches[branch] = c, c
	return c
}

func quoted(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(path) + `"`
}

// resolve finds the commit that a revision names in git, or nil.
func (g *repository) resolve(revision string) *commit {
	if c := g.branches[revision]; c != nil {
		return c
	}
	if c := g.commits[revision]; c != nil || g.madeUp[revision] {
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
	key := c.sha + ":" + name
	if known, asked := g.files[key]; asked {
		return *cmp.Or(known, new("")), known != nil
	}
	body, err := g.git("cat-file", "blob", key)
	if g.files == nil {
		g.files = map[string]*string{}
	}
	if err == nil {
		g.files[key] = &body
	} else if g.commits[c.sha] != nil { // or the commit may yet arrive
		g.files[key] = nil
	}
	return body, err == nil
}

const emptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

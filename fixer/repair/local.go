package repair

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pitcrew/internal/config"
	"pitcrew/internal/git"
	"pitcrew/internal/sandbox"
)

// Supplies are what a user's own machine has installed for a checkout, so that the check needs no network.
type Supplies struct {
	// Root is the checkout. Its copies appear at the same place, since virtual environments remember it.
	Root string
	// Dependencies are paths in it that git ignores, and that are copied along.
	Dependencies []string
	// Mounts show the module caches, which Env and links in the sandbox's home lead to.
	Mounts []sandbox.Mount
	Env    map[string]string
	links  map[string]string
}

// installed names what package managers put into a checkout. Other ignored files,
// such as .env and old build output, stay behind.
var installed = []string{"node_modules", "bower_components", "vendor", "deps", ".bundle", ".yarn", ".pnp.cjs", ".pnp.loader.mjs", "__pypackages__"}

// homeCaches serve only without package hosts: a tool that can download wants to write to them.
var homeCaches = []string{".cargo/registry", ".cargo/git", ".m2/repository", ".npm/_cacache/content-v2", ".npm/_cacache/index-v5"}

func projectSettings(ctx context.Context, checkout *git.Local, revision string) (config.Project, error) {
	for _, name := range config.Spellings(config.ProjectFile) {
		if data, err := checkout.ReadFile(ctx, revision, name); err == nil {
			return config.ParseProject(name, data)
		} else if !errors.Is(err, git.ErrNotFound) {
			return config.Project{}, err
		}
	}
	return config.DefaultProject(), nil
}

// LocalTask returns the task of making a command pass in a folder of a user's checkout, uncommitted work included.
func (r *Repairer) LocalTask(ctx context.Context, checkout *git.Local, dir, command string) (Task, error) {
	task := Task{Repo: checkout.Repo, Check: Check{Steps: []string{command}}, Supplies: Supplies{Root: checkout.Root}}
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		task.Check.Dir, err = filepath.Rel(checkout.Root, dir)
	}
	if err == nil {
		task.Base, err = checkout.WorkTree(ctx)
	}
	if err != nil {
		return task, err
	}
	project, err := projectSettings(ctx, checkout, task.Base)
	if err != nil {
		return task, err
	}
	task.Recipes = project.Fix.Recipes
	task.Supplies.findCaches(len(r.Settings.Sandbox.Hosts) == 0)
	return task, task.Supplies.findDependencies(ctx, checkout, task.Base)
}

func (s *Supplies) findDependencies(ctx context.Context, checkout *git.Local, tree string) error {
	ignored, err := checkout.Ignored(ctx)
	if err != nil {
		return err
	}
	for _, name := range ignored {
		name = strings.TrimSuffix(name, "/")
		_, notVirtualEnv := os.Stat(filepath.Join(s.Root, name, "pyvenv.cfg"))
		if notVirtualEnv == nil {
			s.Mounts = append(s.Mounts, sandbox.Toolchain(filepath.Join(s.Root, name, "bin"))...)
		}
		inside := slices.ContainsFunc(s.Dependencies, func(dir string) bool { return strings.HasPrefix(name, dir+"/") })
		if !inside && (notVirtualEnv == nil || slices.Contains(installed, path.Base(name)) || path.Base(path.Dir(name)) == ".yarn") {
			s.Dependencies = append(s.Dependencies, name)
		}
	}
	files, err := checkout.Files(ctx, tree)
	for _, file := range files {
		if file.Mode == git.Submodule {
			s.Dependencies = append(s.Dependencies, file.Path)
		}
	}
	return err
}

func (s *Supplies) findCaches(offline bool) {
	home, _ := os.UserHomeDir() // without one there are no caches
	s.Env, s.links = map[string]string{}, map[string]string{}
	show := func(dir string) bool {
		_, err := os.Stat(dir)
		if err == nil {
			s.Mounts = append(s.Mounts, sandbox.Mount{Path: dir})
		}
		return err == nil
	}
	gopath, _, _ := strings.Cut(cmp.Or(os.Getenv("GOPATH"), filepath.Join(home, "go")), ":")
	if modules := filepath.Join(cmp.Or(os.Getenv("GOMODCACHE"), filepath.Join(gopath, "pkg/mod")), "cache/download"); show(modules) {
		s.Env["GOPROXY"] = "file://" + modules + ",https://proxy.golang.org"
	}
	if gradle := filepath.Join(home, ".gradle/caches"); show(filepath.Join(gradle, "modules-2")) {
		s.Env["GRADLE_RO_DEP_CACHE"] = gradle
	}
	if !offline {
		return
	}
	// What is in Go's cache was checked against the checksum database when it was downloaded.
	s.Env["GOSUMDB"], s.Env["npm_config_prefer_offline"] = "off", "true"
	for _, cache := range homeCaches {
		if dir := filepath.Join(home, cache); show(dir) {
			s.links[cache] = dir
		}
	}
	if s.links[".cargo/registry"] != "" {
		s.Env["CARGO_NET_OFFLINE"] = "true"
	}
}

// install copies the dependencies into a fresh checkout.
func (s Supplies) install(dir string) error {
	for _, name := range s.Dependencies {
		if err := copyPath(filepath.Join(s.Root, name), dir, name); err != nil {
			return fmt.Errorf("copy %s: %w", name, err)
		}
	}
	return nil
}

func copyPath(from, dir, name string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	// Through the root, since a patch may have put a link on the way.
	if err := errors.Join(root.RemoveAll(name), root.MkdirAll(path.Dir(name), 0o755)); err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(filepath.Join(dir, name), os.DirFS(from))
	}
	content, err := os.ReadFile(from)
	return errors.Join(err, root.WriteFile(name, content, info.Mode().Perm()))
}

// furnish makes a home for the sandbox.
func (s Supplies) furnish(home string) error {
	err := os.Mkdir(home, 0o700)
	for name, target := range s.links {
		link := filepath.Join(home, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(target, link))
	}
	return err
}

package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A layout is a way in which a toolchain is installed around a folder of programs.
type layout struct {
	// sign is a path beside that folder which gives the layout away.
	sign string
	// parts are the paths beside it that belong to the toolchain. Settings and caches, which
	// may hold credentials or other projects' code, are never among them.
	parts string
}

var layouts = []layout{
	{"pkg/tool", "api lib misc pkg src go.env VERSION"},                     // Go
	{"lib/node_modules", "lib/node_modules include"},                        // Node.js: nvm, fnm, Volta, a global prefix
	{"../node_modules/.bin", "."},                                           // a node_modules
	{"pyvenv.cfg", "pyvenv.cfg lib lib64 include"},                          // a virtual environment: pipx, uv
	{"lib/python3*", "lib/python3* lib/libpython* include"},                 // Python, and pip's --user
	{"conda-meta", "lib libexec include share ssl go x86_64-* aarch64-*"},   // conda
	{"shims", "bin shims libexec versions installs plugins version *env.d"}, // pyenv, rbenv, asdf, mise
	{"release", "release lib conf include jmods"},                           // a JDK
	{"lib/*.jar", "lib boot conf/logging"},                                  // Maven, Gradle, Kotlin
	{"lib/ruby", "lib include"},
	{"lib/rustlib", "lib libexec"},
	{"Cellar", "Cellar lib opt include share"}, // Homebrew
}

// programFolders are the names of the folders on PATH that are taken to hold only programs.
var programFolders = []string{"bin", "sbin", ".bin", "shims"}

// toolchains are what the host has installed outside its system folders.
type toolchains struct {
	mounts []Mount
	env    map[string]string
}

// findToolchains follows PATH. It never takes a home folder, only parts of one.
func findToolchains(getenv func(string) string) toolchains {
	f := finder{seen: map[string]bool{}}
	var path []string
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		if dir = filepath.Clean(dir); filepath.IsAbs(dir) && dir != getenv("HOME") && slices.Contains(programFolders, filepath.Base(dir)) {
			path = append(path, dir)
			f.programs(dir)
		}
	}
	t := toolchains{env: map[string]string{
		// What a job installs for itself comes first, as on a runner.
		"PATH": strings.Join(slices.Concat([]string{Home + "/.local/bin", Home + "/go/bin"}, path, []string{"/usr/bin", "/bin", "/usr/sbin", "/sbin"}), ":"),
	}}
	if rustup := cmp.Or(getenv("RUSTUP_HOME"), filepath.Join(getenv("HOME"), ".rustup")); filepath.IsAbs(rustup) && f.take(rustup, "toolchains settings.toml update-hashes downloads tmp") {
		t.env["RUSTUP_HOME"] = rustup
	}
	if java := getenv("JAVA_HOME"); filepath.IsAbs(java) {
		t.env["JAVA_HOME"] = java
		f.programs(filepath.Join(java, "bin"))
	}
	t.mounts = f.mounts()
	return t
}

// Toolchain returns what the programs in a folder need, such as the interpreter behind a virtual environment.
func Toolchain(programs string) []Mount {
	f := finder{seen: map[string]bool{}}
	f.programs(programs)
	return f.mounts()
}

type finder struct {
	seen  map[string]bool
	paths []string
}

func (f *finder) mounts() (mounts []Mount) {
	slices.Sort(f.paths)
	for _, path := range f.paths {
		if !slices.ContainsFunc(mounts, func(m Mount) bool { return within(path, m.Path) }) {
			mounts = append(mounts, Mount{Path: path})
		}
	}
	return mounts
}

// programs takes a folder of programs, the toolchain around it, and what its links lead to.
func (f *finder) programs(dir string) {
	if f.seen[dir] || inSystem(dir) && !within(dir, "/usr/local") {
		return
	}
	f.seen[dir] = true
	f.add(dir)
	prefix := filepath.Dir(dir)
	for _, l := range layouts {
		if len(glob(prefix, l.sign)) > 0 {
			f.take(prefix, l.parts)
		}
	}
	entries, _ := os.ReadDir(dir) // PATH may name what is not there
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink != 0 {
			f.follow(filepath.Join(dir, entry.Name()))
		}
	}
}

// follow takes the program that a link stands for.
func (f *finder) follow(link string) {
	target, err := os.Readlink(link)
	if info, unreachable := os.Stat(link); err != nil || unreachable != nil || !info.Mode().IsRegular() || info.Mode()&0o111 == 0 {
		return
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	if dir := filepath.Dir(target); slices.Contains(programFolders, filepath.Base(dir)) {
		f.programs(dir)
	} else {
		f.add(target)
	}
}

func (f *finder) take(prefix, parts string) (found bool) {
	for part := range strings.FieldsSeq(parts) {
		for _, path := range glob(prefix, part) {
			found = true
			f.add(path)
		}
	}
	return found
}

func (f *finder) add(path string) {
	if _, err := os.Stat(path); err == nil && !inSystem(path) {
		f.paths = append(f.paths, path)
	}
}

func glob(dir, pattern string) []string {
	matches, _ := filepath.Glob(filepath.Join(dir, pattern)) // a folder with an odd name matches nothing
	return matches
}

func inSystem(path string) bool {
	return slices.ContainsFunc(system, func(dir string) bool { return within(path, dir) })
}

func within(path, dir string) bool { return strings.HasPrefix(path+"/", dir+"/") }

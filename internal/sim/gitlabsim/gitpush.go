package gitlabsim

import (
	"cmp"
	"strconv"
	"strings"
)

// refUpdate is one command of a push.
type refUpdate struct {
	from, to, ref string
	tip           *commit // nil for a deletion
}

// readPush splits a push into its commands, what the client can do, and its pack.
func readPush(input string) (updates []*refUpdate, capabilities, pack string) {
	for len(input) >= 4 {
		size, _ := strconv.ParseUint(input[:4], 16, 16)
		if size < 4 || int(size) > len(input) {
			return updates, capabilities, input[4:]
		}
		command, offered, _ := strings.Cut(input[4:size], "\x00")
		if f := strings.Fields(command); len(f) == 3 {
			updates = append(updates, &refUpdate{from: f[0], to: f[1], ref: f[2]})
		}
		input, capabilities = input[size:], capabilities+offered
	}
	return updates, capabilities, ""
}

// receive carries out a push. Like GitLab's own hook, one refusal declines all of it.
func (p *Project) receive(by *User, input string) string {
	defer p.s.lock()()
	updates, capabilities, pack := readPush(input)
	if len(updates) == 0 { // git's probe before a large push
		return ""
	}
	var objection string
	if pack != "" {
		if _, err := runGit(p.repo.dir, pack, "unpack-objects", "-q", "--strict"); err != nil {
			objection = err.Error()
		}
	}
	for _, u := range updates {
		if u.to != noSHA {
			u.tip = p.repo.learn(u.to, by)
		}
		objection = cmp.Or(objection, p.objection(by, u))
	}
	report := packet("unpack ok\n") + strings.Join(each(updates, func(u *refUpdate) string {
		if objection != "" {
			return packet("ng " + u.ref + " pre-receive hook declined\n")
		}
		return packet(p.update(by, u) + "\n")
	}), "")
	if !strings.Contains(capabilities, "side-band") {
		return report + flush
	}
	if objection != "" {
		objection = packet("\x02GitLab: " + objection + "\n")
	}
	return objection + packet("\x01"+report+flush) + flush
}

// update moves one ref, and returns its line of the report.
func (p *Project) update(by *User, u *refUpdate) string {
	switch branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/"); {
	case !isBranch:
		p.addTag(strings.TrimPrefix(u.ref, "refs/tags/"), by, u.tip.sha)
	case shaOf(p.repo.branches[branch]) != u.from:
		return "ng " + u.ref + " failed to update ref"
	default:
		p.moveBranch(branch, by, u.tip)
	}
	return "ok " + u.ref
}

// objection says why a user may not make an update, if so.
func (p *Project) objection(by *User, u *refUpdate) string {
	branch, isBranch := strings.CutPrefix(u.ref, "refs/heads/")
	_, protected := p.protection(branch)
	before := p.repo.branches[branch]
	switch {
	case u.tip == nil && u.to != noSHA:
		return "The push does not end in a commit."
	case strings.HasPrefix(u.ref, "refs/tags/") && develop(p, by):
		if u.from != noSHA {
			return "the simulator does not implement changing a tag"
		}
	case !isBranch:
		return "You are not allowed to update " + u.ref + "."
	case u.tip == nil && branch == p.settings.DefaultBranch:
		return "The default branch of a project cannot be deleted."
	case protected && u.tip == nil:
		return "You can only delete protected branches using the web interface."
	case protected && before != nil && p.repo.mergeBase(before, u.tip) != before:
		return "You are not allowed to force push code to a protected branch on this project."
	case protected && !p.pushTo(by, branch):
		return "You are not allowed to push code to protected branches on this project."
	case !p.pushTo(by, branch):
		return "You are not allowed to push code to this project."
	}
	return ""
}

package config

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Secret is a credential. Its key may end in _file, to read it from a file.
type Secret string

// File is a path; in a settings file, a relative one starts at that file's folder.
type File string

// URL is the base address of a service, without a closing slash.
type URL string

// UnmarshalText accepts only plain http and https addresses.
func (u *URL) UnmarshalText(text []byte) error {
	parsed, err := url.Parse(strings.TrimRight(string(text), "/"))
	switch {
	case err != nil || parsed.Hostname() == "" || parsed.Scheme != "http" && parsed.Scheme != "https":
		return errors.New("must be an address that starts with https:// or http://")
	case parsed.User != nil || parsed.RawQuery != "" || parsed.Fragment != "":
		return errors.New("must be a plain address, with no password, ? or #")
	}
	*u = URL(parsed.String())
	return nil
}

// Path is the full path of a GitLab group or project, in lower case.
type Path string

var pathShape = regexp.MustCompile(`^[\w.+-]+(/[\w.+-]+)*$`)

// UnmarshalText accepts a path in any letter case, with or without outer slashes.
func (p *Path) UnmarshalText(text []byte) error {
	path := strings.Trim(strings.ToLower(string(text)), "/")
	if !pathShape.MatchString(path) {
		return errors.New("must be the path of a group or project, such as shop or shop/web")
	}
	*p = Path(path)
	return nil
}

// Covers reports whether project is p or lies below it.
func (p Path) Covers(project string) bool {
	return strings.HasPrefix(strings.ToLower(project)+"/", string(p)+"/")
}

// narrowest returns the entry under the longest path that covers project.
func narrowest[V any](entries map[Path]V, project string) (entry V, found bool) {
	var longest Path
	for path := range entries {
		if path.Covers(project) && len(path) > len(longest) {
			longest = path
		}
	}
	entry, found = entries[longest]
	return entry, found
}

// Paths is a set of groups and projects.
type Paths []Path

// Cover reports whether any of the paths covers project.
func (ps Paths) Cover(project string) bool {
	return slices.ContainsFunc(ps, func(p Path) bool { return p.Covers(project) })
}

// Channel names a Mattermost channel as team/channel, the way its URL spells both.
type Channel string

var channelShape = regexp.MustCompile(`^([\w-]+)/(?:channels/|~)?([\w-]+)$`)

// UnmarshalText also accepts team/~channel and team/channels/channel.
func (c *Channel) UnmarshalText(text []byte) error {
	parts := channelShape.FindStringSubmatch(strings.Trim(strings.ToLower(string(text)), "/"))
	if parts == nil {
		return errors.New("must be team/channel as they stand in the channel's URL, such as engineering/ci")
	}
	*c = Channel(parts[1] + "/" + parts[2])
	return nil
}

// Username is an account's name in lower case, without the @.
type Username string

var usernameShape = regexp.MustCompile(`^[\w.-]+$`)

// UnmarshalText accepts a name in any letter case, with or without the @.
func (u *Username) UnmarshalText(text []byte) error {
	name := strings.TrimPrefix(strings.ToLower(string(text)), "@")
	if !usernameShape.MatchString(name) {
		return errors.New("must be a username, not a display name or an address")
	}
	*u = Username(name)
	return nil
}

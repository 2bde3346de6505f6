package signatures

import (
	"net/netip"
	"slices"
	"strings"
)

// hostPatterns are the ways in which errors name the host that was asked for. A
// name comes before an address, which may be that of the resolver or a proxy.
var hostPatterns = lazily(`
	lookup (?P<host>[\w.-]+)(?: on |:)
	host=['"](?P<host>[\w.:-]+)
	://(?:[^\s/@]*@)?(?P<host>[\w.-]*\w|\[[\da-f:]+\])
	(?i)(?:connect(?:ion|ing)? (?:to|failed:?) ?(?:the )?(?:host |server (?:at |on )?)?|resolv(?:e|ing) )['"]?(?P<host>[\w-]+(?:\.[\w-]+)+|localhost)\b
	(?i)(?:connect(?:ion|ing)? to (?:host |server (?:at |on ))?|resolving )['"]?(?P<host>[\w-]+)(?:['"]|:\d| port)
	(?i)(?:resolve (?:host: |proxy: |hostname )|UnknownHostException: )(?P<host>[\w.-]*\w)
	(?:E(?:CONN[A-Z]+|NOTFOUND|AI_AGAIN|TIMEDOUT|[A-Z]+UNREACH)|tcp[46]?) (?:\S+->)?(?P<host>[\w.-]*\w|\[[\da-f:]+\]|::1)
	\b(?P<host>localhost|127\.0\.0\.1)\b
`)

// host returns the host that a finding is about, from its line or one close by.
func (x *excerpt) host(f *finding) string {
	if host := f.values[hostValue]; host != "" {
		return host
	}
	lines := slices.DeleteFunc(x.around(f.at, closeReach), func(l line) bool { return l.source != f.line.source && pointsToHelp(l) })
	v := values{}
	v.addFirst(hostPatterns(), slices.Values(lines))
	return v[hostValue]
}

func pointsToHelp(l line) bool {
	return slices.ContainsFunc([]string{"see ", "visit ", "details", "doc", "help", "more info"}, func(word string) bool {
		return strings.Contains(l.lower, word)
	})
}

// isLocal reports whether host is the job's own container, or a name without a
// domain, as those of the job's services are.
func isLocal(host string) bool {
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.IsLoopback() || address.IsUnspecified()
	}
	return host != "" && !strings.Contains(host, ".") || strings.HasSuffix(host, ".localhost")
}

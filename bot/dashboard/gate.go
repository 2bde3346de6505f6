package dashboard

import (
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	"golang.org/x/time/rate"

	"pitcrew/internal/config"
)

// Each address may make so many wrong guesses at once, and gets them back within a minute.
const (
	guesses        = 10
	addressesKnown = 10_000
)

// A gate asks for the password by HTTP Basic. Any user name will do.
type gate struct {
	password config.Secret
	now      func() time.Time

	mu   sync.Mutex
	left *simplelru.LRU[netip.Prefix, *rate.Limiter]
}

func newGate(password string, now func() time.Time) *gate {
	left, _ := simplelru.NewLRU[netip.Prefix, *rate.Limiter](addressesKnown, nil) // fails only for a size of 0
	return &gate{password: config.Secret(password), now: now, left: left}
}

// admit answers the request itself unless it may pass.
func (g *gate) admit(w http.ResponseWriter, r *http.Request) bool {
	var right, barred bool
	if _, guess, given := r.BasicAuth(); given {
		right, barred = g.try(origin(r), guess)
	}
	switch {
	case barred:
		w.Header().Set("Retry-After", "60")
		http.Error(w, "Too many wrong passwords have come from this address. Wait a minute.", http.StatusTooManyRequests)
	case !right:
		w.Header().Set("WWW-Authenticate", `Basic realm="Pitcrew", charset="UTF-8"`)
		http.Error(w, "Sign in with any name and dashboard.password.", http.StatusUnauthorized)
	}
	return right
}

// try bars even the right password where no guess is left, or guessing could go on.
func (g *gate) try(from netip.Prefix, guess string) (right, barred bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	left, known := g.left.Get(from)
	if !known {
		left = rate.NewLimiter(rate.Every(time.Minute/guesses), guesses)
		g.left.Add(from, left)
	}
	if left.TokensAt(g.now()) < 1 {
		return false, true
	}
	if right = g.password.Admits(guess); !right {
		left.AllowN(g.now(), 1)
	}
	return right, false
}

// origin is the peer's address, or in IPv6 its network, all of which one machine may hold.
// Forwarding headers are not read, since anyone can write them.
func origin(r *http.Request) netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // all that have none count as one
	address := peer.Addr().Unmap()
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}

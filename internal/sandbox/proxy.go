package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/net/netutil"

	"pitcrew/internal/config"
)

const (
	proxyPort      = "61128" // above the ports that the kernel hands out
	maxConnections = 256
	maxRefused     = 10
	dialTimeout    = 30 * time.Second
)

// A proxy is one command's way to the package hosts. A mirror that the operator lists on
// this machine's loopback appears on the sandbox's instead, since no program proxies those.
type proxy struct {
	hosts []config.Host
	stop  func()

	mu      sync.Mutex
	refused []string
}

func setProxy(env map[string]string, address string) {
	for name, value := range map[string]string{"http_proxy": address, "https_proxy": address, "no_proxy": "localhost,127.0.0.1,::1"} {
		env[name], env[strings.ToUpper(name)] = value, value
	}
	if address != "" { // Java reads no such variables
		env["MAVEN_OPTS"] += javaProxy
		env["GRADLE_OPTS"] += javaProxy
	}
}

const javaProxy = " -Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=" + proxyPort + " -Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=" + proxyPort

// connect gives a command a proxy.
func (s *Sandbox) connect(ctx context.Context, l *launch) (*proxy, error) {
	ports := []string{proxyPort}
	for _, host := range s.settings.Hosts {
		if name, port := host.Split(); (name == "localhost" || name == "127.0.0.1") && port != "" && !slices.Contains(ports, port) {
			ports = append(ports, port)
		}
	}
	socket := filepath.Join(l.scratch, "door")
	if err := l.throughDoorman(socket, ports, s.UsesImages()); err != nil {
		return nil, err
	}
	setProxy(l.Env, "http://127.0.0.1:"+proxyPort)
	door, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		return nil, fmt.Errorf("open the proxy (is TMPDIR too long?): %w", err)
	}
	door.SetUnlinkOnClose(false)
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { door.Close() })
	p := &proxy{hosts: s.settings.Hosts, stop: cancel}
	go func() {
		listeners, _ := receive(door, len(ports)) // without them the command has no network, and will say so
		for i, listener := range listeners {
			listener = netutil.LimitListener(listener, maxConnections)
			context.AfterFunc(ctx, func() { listener.Close() })
			if i == 0 {
				go p.serve(ctx, listener)
			} else if i < len(ports) {
				go forward(ctx, listener, "127.0.0.1:"+ports[i])
			}
		}
	}()
	return p, nil
}

// close ends all connections, and returns the hosts that were refused.
func (p *proxy) close() []string {
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

func (p *proxy) serve(ctx context.Context, listener net.Listener) {
	silent := log.New(io.Discard, "", 0)
	handle := func(w http.ResponseWriter, r *http.Request) {
		name, port := strings.TrimSuffix(strings.ToLower(r.URL.Hostname()), "."), cmp.Or(r.URL.Port(), "80")
		dialer, allowed := p.dialer(name, port)
		switch {
		case !allowed:
			http.Error(w, "The sandbox may not reach "+p.refuse(name, port)+". The operator can add it to fix.sandbox.hosts.", http.StatusForbidden)
		case r.Method == http.MethodConnect:
			tunnel(ctx, w, dialer, net.JoinHostPort(name, port))
		default:
			transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DialContext: dialer.DialContext, DisableKeepAlives: true}
			(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorLog: silent}).ServeHTTP(w, r)
		}
	}
	server := &http.Server{Handler: http.HandlerFunc(handle), ErrorLog: silent, ReadHeaderTimeout: dialTimeout}
	context.AfterFunc(ctx, func() { server.Close() })
	_ = server.Serve(listener) // it ends with ctx
}

// dialer returns the way to a host, if the operator lists it. Whoever owns a name under
// a wildcard could point it at this machine, so such a name may not lead there.
func (p *proxy) dialer(name, port string) (dialer *net.Dialer, allowed bool) {
	dialer = &net.Dialer{Timeout: dialTimeout}
	for _, host := range p.hosts {
		listed, listedPort := host.Split()
		if port != listedPort && (listedPort != "" || port != "80" && port != "443") {
			continue
		}
		if name == listed {
			return &net.Dialer{Timeout: dialTimeout}, true
		}
		if domain, wild := strings.CutPrefix(listed, "*"); wild && strings.HasSuffix(name, domain) {
			dialer.Control, allowed = awayFromHere, true
		}
	}
	return dialer, allowed
}

func awayFromHere(_, address string, _ syscall.RawConn) error {
	if host, _, _ := net.SplitHostPort(address); !net.ParseIP(host).IsGlobalUnicast() {
		return fmt.Errorf("%s is not another machine", host)
	}
	return nil
}

// refuse notes a host, the way that the operator would list it.
func (p *proxy) refuse(name, port string) string {
	if port != "80" && port != "443" {
		name = net.JoinHostPort(name, port)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if name != "" && len(name) < 260 && len(p.refused) < maxRefused && !slices.Contains(p.refused, name) {
		p.refused = append(p.refused, name)
	}
	return name
}

func tunnel(ctx context.Context, w http.ResponseWriter, dialer *net.Dialer, address string) {
	far, err := dialOut(ctx, dialer, address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	near, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		far.Close()
		return
	}
	_, _ = io.WriteString(near, "HTTP/1.1 200 OK\r\n\r\n") // a broken connection ends the splice too
	splice(ctx, near, far)
}

// dialOut goes through the host's own proxy, if it has one.
func dialOut(ctx context.Context, dialer *net.Dialer, address string) (net.Conn, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Scheme: "https", Host: address}, Header: http.Header{}}
	upstream, err := http.ProxyFromEnvironment(request)
	if err != nil {
		return nil, err
	} else if upstream == nil {
		return dialer.DialContext(ctx, "tcp", address)
	}
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(upstream.Hostname(), cmp.Or(upstream.Port(), "80")))
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if password, _ := upstream.User.Password(); upstream.User != nil {
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(upstream.User.Username()+":"+password)))
	}
	if request.Write(conn) == nil {
		//nolint:bodyclose // the body is the tunnel
		if answer, err := http.ReadResponse(bufio.NewReader(conn), request); err == nil && answer.StatusCode == http.StatusOK {
			return conn, nil
		}
	}
	conn.Close()
	return nil, fmt.Errorf("this machine's own proxy has refused %s", address)
}

func forward(ctx context.Context, listener net.Listener, address string) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		if far, err := new(net.Dialer).DialContext(ctx, "tcp", address); err == nil {
			go splice(ctx, near, far)
		} else {
			near.Close()
		}
	}
}

// splice copies both ways until either side, or ctx, ends.
func splice(ctx context.Context, a, b net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		cancel()
	}
	go pass(a, b)
	go pass(b, a)
	<-ctx.Done()
	a.Close()
	b.Close()
}

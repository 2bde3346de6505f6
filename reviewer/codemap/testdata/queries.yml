# Model-written, before any search was run. Each query names the symbols that answer it.
corpus: [net/url/url.go, net/http/cookiejar/jar.go, net/http/httputil/reverseproxy.go, net/http/fs.go, encoding/csv/reader.go,
         encoding/csv/writer.go, container/heap/heap.go, container/list/list.go, context/context.go, bufio/scan.go, path/path.go,
         path/match.go, internal/singleflight/singleflight.go, sync/once.go, sync/pool.go, os/tempfile.go, crypto/subtle/constant_time.go,
         time/tick.go, expvar/expvar.go]

queries:
  in the code's own words:
    remove hop-by-hop headers: [removeHopByHopHeaders]
    parse a Range header: [parseRange]
    resolve a relative URL reference: [URL.ResolveReference, resolvePath, URL.Parse]
    does this CSV field need quotes: [Writer.fieldNeedsQuotes]
    context with a deadline: [WithDeadline, WithDeadlineCause]
    create a temporary directory: [MkdirTemp]
    cookie domain match: [entry.domainMatch]
    move a list element to the front: [List.MoveToFront]
    split function that scans words: [ScanWords]
    constant time compare of byte slices: [ConstantTimeCompare]
  in other words:
    hide the credentials of an address before logging it: [URL.Redacted]
    stop a request from climbing out of the served folder: [containsDotDot, Dir.Open]
    let concurrent identical lookups share one computation: [Group.Do, Group.DoChan]
    tell the backend which IP the visitor came from: [ProxyRequest.SetXForwarded]
    take the most urgent item off a priority queue: [Pop]
    check a secret without leaking timing: [ConstantTimeCompare]
    lazy initialisation that must not be repeated: [Once.Do, Once]
    answer 304 when the browser's copy is still fresh: [checkIfModifiedSince, writeNotModified, checkPreconditions, checkIfNoneMatch]
    recycle objects to spare the allocator: [Pool, Pool.Get, Pool.Put]
    wildcard test on a file name: [Match, matchChunk]
    fire an event periodically: [NewTicker, Tick, Ticker]
    pass a websocket through to the upstream: [ReverseProxy.handleUpgradeResponse, upgradeType]
    simplify a location by dropping redundant separators and dots: [Clean]
    expose metrics as JSON over HTTP: [expvarHandler, Handler]
    abort all descendants when the parent is aborted: [cancelCtx.propagateCancel, cancelCtx.cancel]

# DNS, connections, TLS and servers' errors, as any tool reports them.

- id: dns-failure
  match: |
    (?i)could not resolve (?:host|proxy)
    (?i)couldn't resolve (?:host|proxy)
    Could not resolve '
    Temporary failure (?:in name resolution|resolving)
    (?i)name or service not known
    nodename nor servname provided
    No such host is known
    : no such host
    : server misbehaving
    getaddrinfo (?:ENOTFOUND|EAI_AGAIN|failed)
    java\.net\.UnknownHostException
    unable to resolve host address
    failed to lookup address information
    could not translate host name "%{host}"
    wget: bad address '%{host}'
    DNS lookup error
    The remote name could not be resolved
    Failed host lookup
    :nxdomain\b
    (?:Temporärer Fehler bei der Namensauflösung|Der Name oder der Dienst ist nicht bekannt|Échec temporaire dans la résolution du nom|Временный сбой в разрешении имен|Не удалось разрешить «|域名解析暂时失败)
  owner: infrastructure
  category: network
  role: root
  summary: A host name[, {host},] could not be resolved by DNS.
  advice:
    developer:
      - Retry the job; if the name is new in this change, check its spelling.
    infrastructure:
      - Check DNS from the runner[ for {host}].
  examples:
    - log: |
        fatal: unable to access 'https://git.example.test/shop/lib.git/': Could not resolve host: git.example.test
    - log: |
        go: example.test/lib@v1.2.0: Get "https://proxy.example.test/lib.mod": dial tcp: lookup proxy.example.test on 127.0.0.11:53: no such host
    - log: |
        Err:1 http://mirror.example.test/debian stable InRelease
          Temporary failure resolving 'mirror.example.test'
        E: Unable to locate package curl
    - log: |
        status: [6;"Couldn't resolve host name"]
      summary: A host name could not be resolved by DNS.
  counterexamples:
    - log: |
        $ echo "Could not resolve host" | notify
        exit status 1

- id: connection-refused
  match: |
    (?i)connection refused
    connect ECONNREFUSED
    Failed to connect to \S+ port \d+
    The connection to the server (?P<host>[\w.-]+)\S* was refused
    actively refused it
    (?:Could not|Unable to) connect to [\w-]+(?:\.[\w-]+)+:(?:\d+|https?)\b
    Failed to establish a new connection
    (?:Verbindungsaufbau abgelehnt|Connexion refusée|Conexión rehusada|Conexão recusada|В соединении отказано|拒绝连接)
    Can't connect to (?:MySQL )?server on '(?P<host>[\w.-]+)
  owner: infrastructure
  category: network
  role: root
  summary: The job could not connect to a server[ at {host}].
  advice:
    developer:
      - Retry the job once the server is back; if its address is new in this change, check it.
    infrastructure:
      - Check that the server[ at {host}] is up and accepts connections from the runner.
  examples:
    - log: | # recorded
        curl: (7) Failed to connect to registry.example.test port 8443 after 0 ms: Couldn't connect to server
    - log: | # recorded
        npm error code ECONNREFUSED
        npm error syscall connect
        npm error errno ECONNREFUSED
        npm error FetchError: request to http://registry.example.test:8443/shop-ui failed, reason: connect ECONNREFUSED registry.example.test:8443
    - log: | # recorded
        The connection to the server registry.example.test:8443 was refused - did you specify the right host or port?
  counterexamples:
    - log: | # recorded
        --- FAIL: TestTotal (0.00s)
            cart_test.go:4: dial tcp 127.0.0.1:8443: connect: connection refused
        FAIL
        FAIL	example.test/web	0.004s
        FAIL
    - log: | # recorded
        --- FAIL: TestTotal (0.00s)
            cart_test.go:4: dial tcp registry.example.test:8443: connect: connection refused
        FAIL
        FAIL	example.test/web	0.003s
        FAIL
    - log: | # recorded
        F                                                                        [100%]
        =================================== FAILURES ===================================
        __________________________________ test_total __________________________________
        tests/test_cart.py:3: in test_total
            socket.socket().connect(("127.0.0.1",8443))
        E   ConnectionRefusedError: [Errno 111] Connection refused
        =========================== short test summary info ============================
        FAILED tests/test_cart.py::test_total - ConnectionRefusedError: [Errno 111] Connection refused
        1 failed in 0.03s

- id: network-unreachable
  match: |
    (?i)network is unreachable
    (?i)no route to host
    connect: cannot assign requested address
    connect E(?:NET|HOST)UNREACH
  owner: infrastructure
  category: network
  role: root
  summary: The runner has no network route to the server[ at {host}].
  advice:
    developer:
      - 'Retry the job: another runner may have a route.'
    infrastructure:
      - Check the runner's routes, firewall and IPv6 set-up[ towards {host}].
  examples:
    - log: |
        Get "https://registry.example.test/v2/": dial tcp [2001:db8::1]:443: connect: network is unreachable

- id: network-timeout
  match: |
    (?i)connect(?:ion)? timed out
    : i/o timeout
    TLS handshake timeout
    Client\.Timeout exceeded
    request canceled while waiting for connection
    (?i)read timed out
    (?:connect|read|code) ETIMEDOUT
    ESOCKETTIMEDOUT
    ERR_SOCKET_TIMEOUT
    ConnectTimeoutError
    Net::(?:Open|Read)Timeout
    curl: \(28\)
    Timeout was reached
    Operation too slow\. Less than
    Operation timed out
    (?:Get|Head|Post|Put|Patch) "?https?://\S+ context deadline exceeded
    A connection attempt failed because the connected party
    trouble with your network connection
    Gem::RemoteFetcher::\w+Error.*timed out
    keyserver (?:timed out|receive failed)
    UND_ERR_(?:CONNECT|HEADERS)_TIMEOUT
    (?i)\b(?:download|fetch|transfer|upload|retriev)\w* .*https?://\S+ .*\b(?:timed out|timeout of)\b
    \bConnectionTimeout$
    Resolving timed out after
  owner: infrastructure
  category: network
  role: root
  summary: A request[ to {host}] timed out on the network.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - Check the load on the server[ at {host}], and the proxy and firewall between it and the runner.
  examples:
    - log: | # recorded
        curl: (28) Operation timed out after 1002 milliseconds with 0 bytes received
    - log: |
        Get "https://registry.example.test/v2/": net/http: TLS handshake timeout
    - log: |
        Unable to connect to the server: dial tcp 192.0.2.1:6443: i/o timeout
      summary: A request to 192.0.2.1 timed out on the network.
    - log: |
        Failed to download 'https://files.example.test/tool.tgz'. The request was canceled due to the configured HttpClient.Timeout of 100 seconds elapsing.
  counterexamples:
    - log: |
        > git fetch --tags https://git.example.test/shop/web.git +refs/heads/*:refs/remotes/origin/* # timeout=10

- id: connection-dropped
  match: |
    (?i)connection reset by peer
    SocketException: Connection reset
    (?:read|code|errno) ECONNRESET
    reason: socket hang up
    (?i)the remote end hung up unexpectedly
    RPC failed; curl \d+
    (?:fatal:|received) early EOF
    unexpected disconnect while reading sideband
    Empty reply from server
    transfer closed with \S+ .*remaining
    stream error: stream ID \d+
    HTTP/2 stream \d+ was not closed cleanly
    http2: (?:server sent GOAWAY|client connection lost)
    https?://\S+"?: (?:unexpected )?EOF
    Remote end closed connection without response
    Connection broken: IncompleteRead
    Premature end of Content-Length
    Remote host (?:terminated the handshake|closed connection)
    NoHttpResponseException
    SSL_ERROR_SYSCALL
    UNEXPECTED_EOF_WHILE_READING
    (?:GnuTLS recv error|gnutls_handshake\(\) failed)
    ; class=(?:Ssl|Net) \(\d+\)
    kex_exchange_identification:
    Connection to \S+ closed by remote host
    An existing connection was forcibly closed
    connection closed before message completed
    Unable to establish SSL connection
    https?://\S+ .*\bConnection (?:reset|failed|closed|aborted)\b
  owner: infrastructure
  category: network
  role: root
  summary: The connection[ to {host}] broke before the transfer finished.
  advice:
    developer:
      - Retry the job.
    infrastructure:
      - If it happens again, check the proxy and the link between the runner and the server[ at {host}].
  examples:
    - log: | # recorded
        npm error code ECONNRESET
        npm error errno ECONNRESET
        npm error network request to http://registry.example.test/shop-ui failed, reason: socket hang up
    - log: | # recorded
        curl: (52) Empty reply from server
    - log: |
        error: failed to load source for dependency `money`

        Caused by:
          Unable to update https://git.example.test/shop/money.git

        Caused by:
          SSL error: unknown error; class=Ssl (16)

- id: tls-certificate
  match: |
    x509: (?P<problem>certificate (?:signed by unknown authority|has expired or is not yet valid|is valid for .+))
    SSL certificate problem: (?P<problem>.+)
    certificate verify failed(?:: (?P<problem>[\w -]+))?
    server certificate verification failed
    reason: (?P<problem>self.signed certificate.*|certificate has expired|unable to (?:get local issuer|verify the first) certificate)
    PKIX path (?:building|validation) failed
  owner: infrastructure
  category: network
  role: root
  summary: 'The TLS certificate[ of {host}] was not accepted[: {problem}].'
  advice:
    developer:
      - Do not turn verification off; tell the infrastructure team which host it is.
    infrastructure:
      - Renew the certificate, or add its authority to the trust store of the runner and the job's image.
  examples:
    - log: | # recorded
        curl: (60) SSL certificate problem: self-signed certificate
        More details here: https://curl.se/docs/sslcerts.html

        curl failed to verify the legitimacy of the server and therefore could not
        establish a secure connection to it. To learn more about this situation and
        how to fix it, please visit the web page mentioned above.
    - log: | # recorded
        go: example.test/lib@v1.2.0: Get "https://registry.example.test:8443/example.test/lib/@v/v1.2.0.mod": tls: failed to verify certificate: x509: certificate signed by unknown authority
    - log: | # recorded
        npm error code DEPTH_ZERO_SELF_SIGNED_CERT
        npm error errno DEPTH_ZERO_SELF_SIGNED_CERT
        npm error request to https://registry.example.test:8443/shop-ui failed, reason: self-signed certificate

- id: server-error
  match: |
    \b(?P<status>502):? Bad Gateway
    \b(?P<status>503):? Service (?:Temporarily )?Unavailable
    (?i)\b(?P<status>504):? Gateway Time-?out
    Failed to fetch \S+ +(?P<status>50[0234])\b
    \b(?P<status>500):? Internal Server Error
    returned error: (?P<status>5\d\d)\b
    (?i)(?:status(?: code)?|(?:returned|response) code):? (?P<status>50[0234]|52[0-4])\b
    (?:Return code is:|ERROR|bad response [A-Za-z ]+) (?P<status>50[0234])\b
    HTTP(?: [Ee]rror| response code:)? (?P<status>50[0234])\b
    too many (?P<status>5\d\d) error responses
    (?P<status>50[0234]) Server Error:
    failed to get successful HTTP response from .* got (?P<status>5\d\d)
    Response status code does not indicate success: (?P<status>5\d\d)
  owner: infrastructure
  category: network
  role: root
  summary: The server[ at {host}] answered with an error of its own[ (HTTP {status})].
  advice:
    developer:
      - Retry the job in a few minutes.
    infrastructure:
      - Check the health of the server[ at {host}] and of any proxy before it.
  examples:
    - log: | # recorded
        Cloning into 'lib'...
        fatal: unable to access 'http://registry.example.test/lib.git/': The requested URL returned error: 503
    - log: | # recorded
        npm error code E503
        npm error 503 Service Unavailable - GET http://registry.example.test/shop-ui
    - log: | # recorded
        [ERROR] Plugin org.apache.maven.plugins:maven-resources-plugin:2.6 or one of its dependencies could not be resolved: Failed to read artifact descriptor for org.apache.maven.plugins:maven-resources-plugin:jar:2.6: Could not transfer artifact org.apache.maven.plugins:maven-resources-plugin:pom:2.6 from/to shop (http://registry.example.test): transfer failed for http://registry.example.test/org/apache/maven/plugins/maven-resources-plugin/2.6/maven-resources-plugin-2.6.pom, status: 503 Service Unavailable -> [Help 1]
    - log: | # recorded
        Collecting shop-money==1.0
        ERROR: Could not install packages due to an OSError: HTTPConnectionPool(host='registry.example.test', port=8443): Max retries exceeded with url: /shop_money-1.0-py3-none-any.whl (Caused by ResponseError('too many 503 error responses'))
    - log: | # recorded
        go: example.test/lib@v1.2.0: reading http://registry.example.test/example.test/lib/@v/v1.2.0.mod: 503 Service Unavailable

- id: rate-limited
  match: |
    429:? Too Many Requests
    (?:returned error|status code|HTTP(?: [Ee]rror)?):? 429\b
    API rate limit exceeded
  owner: infrastructure
  category: network
  role: root
  summary: The server[ at {host}] refused the job for sending too many requests.
  advice:
    developer:
      - Retry the job later.
    infrastructure:
      - Authenticate these requests, or put a caching mirror before the server.
  examples:
    - log: | # recorded
        curl: (22) The requested URL returned error: 429

- id: http-denied
  match: |
    (?:returned error|status code|HTTP(?: [Ee]rror)?):? (?P<status>40[13])\b
    \b(?P<status>401):? Unauthorized
    \b(?P<status>403):? Forbidden
  owner: unknown
  category: access
  role: hint
  summary: The server[ at {host}] denied the request (HTTP {status}).
  advice:
    developer:
      - 'Check that the job gets its token: protected variables reach only protected branches and tags.'
    infrastructure:
      - Check whether the token has expired or lost its permissions.
  examples:
    - log: | # recorded
        curl: (22) The requested URL returned error: 401
    - log: | # recorded
        npm error code E401
        npm error 401 Unauthorized - GET http://registry.example.test/shop-ui

- id: http-not-found
  match: |
    (?:returned error|status code|HTTP(?: [Ee]rror)?|ERROR):? 404\b
    404 +Not Found
  owner: unknown
  category: script
  role: hint
  summary: A download[ from {host}] found nothing at its address (HTTP 404).
  advice:
    developer:
      - 'Check the address and the version in it: the file may have been moved or removed.'
  examples:
    - log: | # recorded
        curl: (22) The requested URL returned error: 404

- id: ssh-denied
  match: |
    (?:@(?P<host>[\w.-]+): )?Permission denied \(publickey
    Host key verification failed
    Load key "[^"]+": (?:invalid format|error in libcrypto|bad permissions)
  owner: unknown
  category: access
  summary: The SSH login[ to {host}] failed on a key.
  advice:
    developer:
      - Check that the job gets its SSH key and known_hosts entry, and that the key ends with a newline.
    infrastructure:
      - Check that the server still trusts the key, and whether its host key has changed.
  examples:
    - log: |
        deploy@web1: Permission denied (publickey).
    - log: |
        Host key verification failed.
        fatal: Could not read from remote repository.

- id: cloud-credentials
  match: |
    An error occurred \((?P<code>AccessDenied\w*|ExpiredToken\w*|InvalidAccessKeyId|InvalidClientTokenId|UnauthorizedOperation|SignatureDoesNotMatch)\)
    Unable to locate credentials
    (?i)no valid credential sources
    could not find default credentials
  owner: unknown
  category: access
  summary: The cloud provider got no credentials that allow this request[ ({code})].
  advice:
    developer:
      - 'Check that the job gets the credentials: protected variables reach only protected branches and tags.'
    infrastructure:
      - Check the expiry of the key and the permissions of its role.
  examples:
    - log: |
        An error occurred (AccessDenied) when calling the PutObject operation: Access Denied

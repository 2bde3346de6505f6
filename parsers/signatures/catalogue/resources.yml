# Disk, memory and other limits of the machine.

- id: disk-full
  match: |
    (?i)no space left on device
    (?i)disk quota exceeded
    (?i)not enough space on the disk
    You don't have enough free space in
    needs \S+ (?:more space )?on the \S+ filesystem
    Auf dem Gerät ist kein Speicherplatz mehr
    Aucun espace disponible sur le p
    No queda espacio en el dispositivo
    (?:На устройстве не осталось свободного места|设备上没有空间)
    \(os error (?:28|112)\)
    low on resource: ephemeral-storage
    (?i)ephemeral local storage usage exceeds
  owner: infrastructure
  category: disk
  role: root
  summary: The runner ran out of disk space.
  advice:
    developer:
      - Retry the job once space is freed, or on another runner.
    infrastructure:
      - Free space on the runner (old images, volumes, caches and build folders), or give it a larger disk.
  examples:
    - log: | # recorded
        cart.c:1:1: fatal error: error closing /dev/full: No space left on device
            1 | int main(void) {}
              | ^~~
        compilation terminated.
    - log: |
        npm error code ENOSPC
        npm error nospc ENOSPC: no space left on device, write
        npm error command failed
  counterexamples:
    - log: |
        --- FAIL: TestSave (0.00s)
            save_test.go:9: got nil, want: no space left on device
        FAIL

- id: disk-fault
  match: |
    : Input/output error
    : Stale (?:NFS )?file handle
    Structure needs cleaning
  owner: infrastructure
  category: disk
  role: root
  summary: The runner's file system failed to read or write.
  advice:
    developer:
      - Retry the job on another runner.
    infrastructure:
      - Check the runner's disk and mounts in the kernel log.
  examples:
    - log: |
        tar: cache/app.bin: Cannot write: Input/output error

- id: out-of-memory
  match: |
    OOMKilled
    (?i)cannot allocate memory
    (?i)out of memory(?:: Kill| allocating)
    (?:runtime|LLVM ERROR|fatal): [Oo]ut of memory
    virtual memory exhausted
    insufficient memory for the Java Runtime
    low on resource: memory
    spawn ENOMEM
  owner: infrastructure
  category: memory
  role: root
  summary: The job ran out of memory on the runner.
  advice:
    developer:
      - Retry the job; running fewer tasks in parallel lowers the peak.
    infrastructure:
      - Raise the job's memory limit, or run fewer jobs at once on this runner.
  examples:
    - log: |
        ERROR: Job failed (system failure): Error in container build: exit code: 137, reason: 'OOMKilled'
    - log: |
        cc1plus: out of memory allocating 65536 bytes after a total of 1048576 bytes

- id: process-killed
  match: |
    signal: 9, SIGKILL
    Killed signal terminated program %{program}
    terminated with signal 9\b
    \d+ Killed(?: +%{program}|$)
    ^Killed$
    (?:^|(?:compile|link|vet): )signal: killed
    (?:exit code|exit status|Error|non-zero code|exited with code):? 137\b
  unless: |
    OOMKilled
  owner: infrastructure
  category: memory
  role: root
  summary: A process[ ({program})] was killed with SIGKILL, most likely for lack of memory.
  advice:
    developer:
      - Retry the job; running fewer tasks in parallel lowers the peak.
    infrastructure:
      - Look for an out-of-memory kill in the runner's kernel log, and raise the job's memory limit.
  examples:
    - log: |
        error: could not compile `web`

        Caused by:
          process didn't exit successfully: `rustc --crate-name web src/lib.rs` (signal: 9, SIGKILL: kill)
    - log: |
        g++: fatal error: Killed signal terminated program cc1plus
        compilation terminated.
        make: *** [Makefile:4: cart.o] Error 1
    - log: |
        $ npm run build
        ERROR: Job failed: exit code 137

- id: heap-limit
  match: |
    (?P<runtime>JavaScript) heap out of memory
    java\.lang\.OutOfMemoryError(?:: (?P<what>[\w ]+))?
    Allowed memory size of (?P<what>\d+ bytes) exhausted
    System\.OutOfMemoryException
    ^MemoryError\b
  owner: unknown
  category: memory
  role: root
  summary: The[ {runtime}] program reached its own memory limit[ ({what})].
  advice:
    developer:
      - Raise the limit (--max-old-space-size, -Xmx, memory_limit), or find what grew in this change.
    infrastructure:
      - Check that the runner has room for a higher limit.
  examples:
    - log: | # recorded
        FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory
    - log: | # recorded
        Exception in thread "main" java.lang.OutOfMemoryError: Java heap space
        	at Cart.main(Cart.java:1)
    - log: | # recorded
        PHP Fatal error:  Allowed memory size of 4194304 bytes exhausted (tried to allocate 100003840 bytes) in /builds/shop/web/cart.php on line 1

- id: system-limit
  match: |
    (?i)(?P<what>too many open files)
    (?P<what>fork: (?:retry: )?Resource temporarily unavailable)
    (?P<what>System limit for number of file watchers reached)
  owner: unknown
  category: runner
  role: root
  summary: 'The job reached a limit of the operating system: {what}.'
  advice:
    developer:
      - Check whether the change leaks files or processes, or starts too many at once.
    infrastructure:
      - Raise the limit on the runner if the job's use is fair.
  examples:
    - log: |
        Error: EMFILE: too many open files, open 'src/cart.js'

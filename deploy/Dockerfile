# From the root of the checkout:
#
#   docker build --file deploy/Dockerfile --build-arg VERSION="$(git describe --tags --always)" --tag pitcrew .
#
# The sandbox makes a user namespace and mounts a /proc in it. It needs no root and no
# capability, but a container's defaults forbid both steps. For fixes, run with
#
#   Docker: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined
#   Podman: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt unmask=ALL
#
# and add your projects' toolchains in an image built FROM this one. See docs/deploy.md.
ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
ARG BASE_IMAGE=docker.io/library/debian:bookworm-slim

FROM $GO_IMAGE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN go build -trimpath -tags netgo,osusergo -ldflags "-s -w -X main.version=$VERSION" -o /pitcrew ./cmd/pitcrew

FROM $BASE_IMAGE
RUN apt-get update \
 && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --user-group --home-dir /var/lib/pitcrew --shell /usr/sbin/nologin pitcrew \
 && install -d -o pitcrew -g pitcrew -m 0700 /var/lib/pitcrew /var/cache/pitcrew
COPY --from=build /pitcrew /usr/local/bin/pitcrew

# By number, so that Kubernetes can see that it is not root.
USER 10001:10001
# pitcrew.yml is looked for here, and the SQLite file is kept here.
WORKDIR /var/lib/pitcrew
ENV PITCREW_CACHE_DIR=/var/cache/pitcrew PITCREW_LISTEN=:8080
EXPOSE 8080
# tini reaps what git and the sandbox leave behind.
ENTRYPOINT ["tini", "--", "pitcrew"]
CMD ["serve"]

PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PACKAGES ?= ./...
BENCH ?= .
PLATFORMS ?= linux/amd64 linux/arm64 darwin/arm64
DIST ?= dist

# Run by version, so that its dependencies stay out of go.mod.
GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

.PHONY: build install release demo test test-all lint bench chaos

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/pitcrew ./cmd/pitcrew

# Of the shells, only bash expands the ~ in PREFIX=~/.local.
install: build
	scripts/install bin/pitcrew '$(DESTDIR)$(patsubst ~/%,$(HOME)/%,$(PREFIX))'

release:
	scripts/release '$(VERSION)' '$(DIST)' $(PLATFORMS)

demo:
	@go run ./cmd/demo $(SCENE)

# `go test`, closing with the reasons why tests were skipped.
test:
	@go run ./scripts/testreport $(PACKAGES)

test-all:
	@scripts/with-services $(MAKE) --no-print-directory test

lint:
	go vet $(PACKAGES)
	$(GOLANGCI_LINT) run $(PACKAGES)

# One package at a time, so that benchmarks do not compete for the processor.
bench:
	scripts/with-services --databases go test -p 1 -run '^$$' -bench '$(BENCH)' -benchmem -timeout 60m $(PACKAGES)

# For example, make chaos CHAOS='-short -seed 7'.
chaos:
	@go build -o bin/chaos ./cmd/chaos
	@scripts/with-services --databases bin/chaos $(CHAOS)

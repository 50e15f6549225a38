PREFIX ?= /usr/local
# With SUDO=sudo, only the copying is done as root.
SUDO =
ROUNDS = 200
TARGETS = linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

export VERSION := $(shell sh packaging/version.sh)
export CGO_ENABLED = 0
# Every target has -trimpath, so that all of them share one build cache.
export GOFLAGS := $(shell go env GOFLAGS 2>/dev/null) -trimpath

.PHONY: build demo install uninstall dist distcheck test race lint cross bench

build:
	@sh packaging/build.sh bin

demo: build
	@sh docs/demo.sh bin/loopsh

# These take their paths from the environment, where no character needs quoting.
install uninstall: export PREFIX := $(PREFIX)

install:
	@sh packaging/stage.sh dist/tree
	@$(SUDO) sh dist/tree/install.sh --destdir "$$DESTDIR" "$$PREFIX"

uninstall:
	@$(SUDO) sh packaging/install.sh --uninstall --destdir "$$DESTDIR" "$$PREFIX"

dist:
	@sh packaging/dist.sh $(TARGETS)

distcheck:
	@sh packaging/check.sh

test:
	go test -p 1 -timeout 40m ./...

# The race detector needs a C compiler. Only the tests get it, and not the programs that they build.
race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -p 1 -timeout 90m ./...

lint:
	go vet ./...
	golangci-lint run ./...

cross:
	for target in darwin/arm64 darwin/amd64 freebsd/amd64; do \
		export GOOS=$${target%/*} GOARCH=$${target#*/}; \
		go build -o /dev/null ./cmd/loopsh && go vet ./... || exit; \
	done

bench: build
	@go run ./internal/bench -rounds $(ROUNDS) bin/loopsh

export CGO_ENABLED = 0

.PHONY: build demo test lint bench

build:
	go build -tags urfave_cli_no_docs -o bin/ ./cmd/loopsh ./cmd/loopcode

demo: build
	@sh docs/demo.sh bin/loopsh

test:
	go test -p 1 -timeout 40m ./...

lint:
	go vet ./...
	golangci-lint run ./...

bench:
	go test -p 1 -run '^$$' -bench . ./...

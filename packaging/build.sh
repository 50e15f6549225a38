#!/bin/sh
# build.sh FOLDER builds both programs at $VERSION, for $GOOS and $GOARCH.
set -eu

echo "building loopsh and loopcode $VERSION for $(go env GOOS)/$(go env GOARCH)"
# A stripped Go program still has its stack traces and profiles.
go build -tags urfave_cli_no_docs -buildvcs=false -ldflags "-s -w -X loopsh/internal/about.version=$VERSION" -o "$1/" ./cmd/loopsh ./cmd/loopcode

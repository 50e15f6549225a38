#!/bin/sh
# Prints the checkout's version: 1.2.0 at the tag v1.2.0, and 1.2.0+5.gb39f063 five
# commits later. Before the first tag it counts from 0.0.0. Changed files add "dirty".
set -eu

if [ ! -e .git ] || ! commit=$(git rev-parse --short=7 HEAD 2>/dev/null); then
	echo 0.0.0+unknown
	exit
fi
tag=$(git describe --tags --match 'v[0-9]*' --abbrev=0 2>/dev/null) || tag=
since=$(git rev-list --count "${tag:+$tag..}HEAD")
version=${tag:-v0.0.0}
if [ -n "$(git --no-optional-locks status --porcelain)" ]; then
	version=$version+$since.g$commit.dirty
elif [ "$since" != 0 ]; then
	version=$version+$since.g$commit
fi
echo "${version#v}"

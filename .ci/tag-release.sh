#!/usr/bin/env bash
# tag-release.sh VERSION CHECKSUMS DOWNLOAD_URL
# Tags a commit that adds one file to HEAD: the address and checksum of each archive. Whoever pins the action to that
# commit pins its binary too. The commit is on no branch, so every other ref builds from its own source.
set -euo pipefail

list=steps/release.sha256
git switch -q --detach
awk -v url="$3" '$2 ~ /\.tar\.gz$/ { print $1 "  " url "/" $2 }' "$2" >"$list"
[ -s "$list" ] || { echo "$2 lists no archive" >&2; exit 1; }
git add "$list"
git -c user.name=signoff -c user.email=signoff@users.noreply.github.com commit -q -m "Release $1"
git tag "$1"

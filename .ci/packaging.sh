#!/usr/bin/env bash
# Gets signoff in each way that a user can, from the last commit, and runs the demo with it outside the checkout.
set -euo pipefail
cd "$(dirname "$0")/.."

work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
platform=$(go env GOOS)_$(go env GOARCH)

# expect WHAT WANTED FOUND
expect() {
  [ "$2" = "$3" ] || { echo "FAIL $1: want $2, found $3" >&2; exit 1; }
}

# The demo must pass, and what it leaves must verify.
demo='(signoff demo && signoff verify --dir signoff-demo --public-key signoff-demo/signoff.pub) >demo.log 2>&1'

# runs_demo WHAT BINARY
runs_demo() (
  cd "$(mktemp -d "$work/demo.XXXXXX")"
  env -i PATH="$(dirname "$2")" HOME="$PWD" /bin/sh -c "$demo" || { cat demo.log; exit 1; }
  echo "ok   $1 runs the demo"
)

install() { RUNNER_TOOL_CACHE=$work/cache GITHUB_OUTPUT='' GITHUB_PATH='' steps/install.sh; }

git clone -q "file://$PWD" "$work/clone"
cd "$work/clone"
binary=$(install)
runs_demo "a build from a clone" "$binary"

# One platform only: each further one is a cold build of every dependency.
sed "s/targets: .*/targets: [$platform]/" .goreleaser.yaml >"$work/goreleaser.yaml"
git tag v0.0.1-test
GORELEASER_CURRENT_TAG=v0.0.1-test goreleaser release --clean --config "$work/goreleaser.yaml" >"$work/log" 2>&1 ||
  { cat "$work/log"; exit 1; }
git tag -d v0.0.1-test >/dev/null
archive=dist/signoff_0.0.1-test_$platform.tar.gz
(cd dist && sha256sum --check --quiet checksums.txt)
grep -q sigstore-go "$archive.sbom.json"

port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
busybox httpd -f -p "127.0.0.1:$port" -h dist &
server=$!
curl -fs --retry 10 --retry-delay 1 --retry-connrefused -o /dev/null "http://127.0.0.1:$port/checksums.txt"
.ci/tag-release.sh v0.0.1-test dist/checksums.txt "http://127.0.0.1:$port"
binary=$(install)
expect "the release's version" "signoff v0.0.1-test" "$("$binary" --version)"
runs_demo "the release archive" "$binary"

.ci/container.sh "$work/image.tar" "$archive"
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)
container=$("${buildah[@]}" from -q "oci-archive:$work/image.tar")
inside() { "${buildah[@]}" run --isolation chroot "$container" sh -c "$1"; }
expect "the image's user" 65532 "$(inside 'id -u')"
inside 'grep -q "BEGIN CERTIFICATE" /etc/ssl/certs/ca-certificates.crt'
inside "$demo || { cat demo.log; exit 1; }"
echo "ok   the container image runs the demo"

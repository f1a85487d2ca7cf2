#!/usr/bin/env bash
# container.sh OUT.tar ARCHIVE...
# Builds the container image, as an OCI archive with a platform for each Linux release archive. Its other contents are
# Debian's BusyBox and CA roots, so it needs Debian, and `dpkg --add-architecture` for a platform other than this one.
set -euo pipefail

out=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

platforms=
for archive in "${@:2}"; do
  arch=$(basename "${archive##*_}" .tar.gz)
  platforms+=${platforms:+,}linux/$arch
  root=$work/context/$arch
  mkdir -p "$root"/{bin,etc/ssl/certs,usr/local/bin,usr/share/doc}
  # CI systems often run an image as a user of their own choice.
  install -d -m 1777 "$root/tmp" "$root/home/signoff"

  debian=/
  if [ "$arch" != "$(dpkg --print-architecture)" ]; then
    debian=$work/debian-$arch
    (cd "$work" && apt-get download -qq "busybox-static:$arch" && dpkg-deb -x busybox-static_*_"$arch".deb "$debian")
  fi
  cp "$debian/bin/busybox" "$root/bin/"
  for applet in $(busybox --list); do
    [ "$applet" = busybox ] || ln -s busybox "$root/bin/$applet"
  done
  # Mozilla's roots only: the bundle in /etc/ssl also holds whatever the build machine added.
  awk 1 /usr/share/ca-certificates/mozilla/*.crt >"$root/etc/ssl/certs/ca-certificates.crt"
  for package in busybox-static ca-certificates; do
    install -D -m 644 "/usr/share/doc/$package/copyright" "$root/usr/share/doc/$package/copyright"
  done
  printf '%s\n' 'root:x:0:0::/:/bin/sh' 'signoff:x:65532:65532::/home/signoff:/bin/sh' >"$root/etc/passwd"
  printf '%s\n' 'root:x:0:' 'signoff:x:65532:' >"$root/etc/group"
  tar -xzf "$archive" -C "$root/usr/local/bin" signoff
  tar -xzf "$archive" -C "$root/usr/share/doc" --one-top-level=signoff LICENSE
done

buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)
"${buildah[@]}" build -q --isolation chroot --pull-never --timestamp "${SOURCE_DATE_EPOCH:-0}" \
  --platform "$platforms" --manifest signoff -f "$(dirname "$0")/../Containerfile" "$work/context" >/dev/null
"${buildah[@]}" manifest push -q --all signoff "oci-archive:$out"

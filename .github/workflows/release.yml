name: release

# Started by hand and not by a tag, because the tagged commit holds the checksums of what this builds.
on:
  workflow_dispatch:
    inputs:
      version:
        description: The new tag, like v1.2.3
        required: true

permissions: {}

concurrency: release

env:
  VERSION: ${{ inputs.version }}

defaults:
  run:
    shell: bash

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
    container:
      image: golang:1.26-bookworm
      options: --privileged # for buildah
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Check the version
        run: |
          [[ $VERSION =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || { echo "write the version like v1.2.3"; exit 1; }
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          git tag "$VERSION" # fails if it is taken; never pushed from here
      - uses: mamba-org/setup-micromamba@d7c9bd84e824b79d2af72a2d4196c7f4300d3476 # v3.0.0
        with:
          init-shell: none
      - name: Test, then build archives, checksums, SBOMs and the image
        run: |
          dpkg --add-architecture arm64
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends python3-venv
          . .ci/tools.sh
          install_tools
          go test ./...
          GORELEASER_CURRENT_TAG=$VERSION goreleaser release --clean
          SOURCE_DATE_EPOCH=$(git log -1 --format=%ct) .ci/container.sh dist/image.tar dist/*_linux_*.tar.gz
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: dist
          path: |
            dist/signoff_*.tar.gz*
            dist/checksums.txt
            dist/image.tar
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 20
    environment: release
    permissions:
      attestations: write # provenance
      contents: write # the tag and the release
      id-token: write # keyless signing
      packages: write # the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: dist
          path: dist
      - uses: docker/login-action@4907a6ddec9925e35a0a9e82d7399ccc52663121 # v4.1.0
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Push and sign the image
        id: image
        run: |
          name=ghcr.io/${GITHUB_REPOSITORY,,}
          skopeo copy --all --digestfile dist/digest oci-archive:dist/image.tar "docker://$name:$VERSION"
          tar -xzf dist/*_linux_amd64.tar.gz -C dist signoff
          dist/signoff image --key keyless --image "$name@$(cat dist/digest)" --dir dist/signed
          printf 'name=%s\ndigest=%s\n' "$name" "$(cat dist/digest)" >>"$GITHUB_OUTPUT"
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-name: ${{ steps.image.outputs.name }}
          subject-digest: ${{ steps.image.outputs.digest }}
          push-to-registry: true
          create-storage-record: false
      - uses: actions/attest-build-provenance@a2bbfa25375fe432b6a289bc6b6cd05ecd0c4c32 # v4.1.0
        with:
          subject-checksums: dist/checksums.txt
      - name: Tag and release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          .ci/tag-release.sh "$VERSION" dist/checksums.txt "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$VERSION"
          gh auth setup-git
          git push origin "refs/tags/$VERSION"
          [[ $VERSION == *-* ]] && prerelease=true || prerelease=false
          gh release create "$VERSION" --verify-tag --generate-notes --prerelease="$prerelease" dist/signoff_*.tar.gz* dist/checksums.txt

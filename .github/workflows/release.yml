# A tag such as v1.2.3 builds the packages, checks them, and attaches them to its release.
# Started by hand on a branch, it only builds and checks.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # Each on a machine of its own kind, so that the packages can be run.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"

      - name: Compare the tag with Cargo.toml
        if: github.ref_type == 'tag'
        run: |
          version=$(cargo metadata --no-deps --format-version 1 | jq --raw-output '.packages[0].version')
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::Cargo.toml has version $version, so the tag must be v$version."
            exit 1
          fi

      - run: scripts/package --target "$TARGET"
      - run: scripts/check-install
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  attach:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with: { merge-multiple: true }
      # What is in npm/ works only through a registry, so it is left out.
      - name: Attach the packages to the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          files=(skillexam-*)
          sha256sum "${files[@]}" >SHA256SUMS
          if gh release view "$GITHUB_REF_NAME" &>/dev/null; then
            gh release upload "$GITHUB_REF_NAME" "${files[@]}" SHA256SUMS
          else
            gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes "${files[@]}" SHA256SUMS
          fi

  # These two are off until the names are ours: see docs/reference/installing.md.
  pypi:
    if: vars.PUBLISH_TO_PYPI == 'true'
    needs: attach
    runs-on: ubuntu-24.04
    environment: pypi
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v7
        with: { merge-multiple: true }
      - run: mkdir dist && mv ./*.whl dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm:
    if: vars.PUBLISH_TO_NPM == 'true'
    needs: attach
    runs-on: ubuntu-24.04
    environment: npm
    steps:
      - uses: actions/download-artifact@v7
        with: { merge-multiple: true }
      - uses: actions/setup-node@v6
        with:
          node-version: 24
          registry-url: https://registry.npmjs.org
      - name: Publish the platforms' packages, and then the one that depends on them
        env:
          NODE_AUTH_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          for package in ./npm/skillexam-{darwin,linux}-*.tgz ./npm/skillexam-[0-9]*.tgz; do
            npm publish --access public "$package"
          done

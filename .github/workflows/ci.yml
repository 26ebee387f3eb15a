name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, windows-2025]
        node: [20, lts/*]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npx kev-serve --request-json examples/ticket.json
      - run: npm test

  prebuild:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-15, macos-15-intel]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: npm ci
      - run: npm run build:addon
      - run: npx kev-serve --engine coreml --request-json examples/ticket.json
      - uses: actions/upload-artifact@v4
        with:
          name: prebuild-${{ matrix.os }}
          path: prebuilds
          if-no-files-found: error

  # With no prebuild here, this also builds the addon on first use. A hosted runner is a virtual Mac, which may lack
  # the Neural Engine: doctor's report says which devices there were.
  coreml:
    strategy:
      fail-fast: false
      matrix:
        units: [all, cpu, cpu-gpu, cpu-ne]
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - run: npm ci
      - run: npx vitest run test/backends/coreml.test.ts
        env:
          KEV_CONTRACT_UNITS: ${{ matrix.units }}
      - if: ${{ !cancelled() && matrix.units == 'all' }}
        run: npx kev-serve doctor

  package:
    needs: prebuild
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: actions/download-artifact@v4
        with:
          pattern: prebuild-*
          path: prebuilds
          merge-multiple: true
      - run: npm ci
      - run: npm pack
      - uses: actions/upload-artifact@v4
        with:
          name: tarball
          path: kev-serve-*.tgz
          if-no-files-found: error

  electron:
    needs: package
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: lts/*
          cache: npm
      - uses: actions/download-artifact@v4
        with:
          name: tarball
      - run: npm ci
      - run: npm install ../../kev-serve-*.tgz && npm run package
        working-directory: examples/electron
        env:
          CSC_IDENTITY_AUTO_DISCOVERY: "false"
      - run: npx vitest run test/integration/electron/example.test.ts
        env:
          KEV_PACKAGED_EXAMPLE: examples/electron/dist/mac-arm64/Kev Inbox.app/Contents/MacOS/Kev Inbox

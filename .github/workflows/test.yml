name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: scripts/test

  # Only a Mac can show that the kernel, dyld and codesign accept the Mach-O images.
  macos:
    runs-on: macos-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable
      - run: scripts/demo
      - name: Verify, run, sign again and run again
        shell: bash
        run: |
          for target in aarch64-apple-darwin x86_64-apple-darwin; do
            target/release/pit link examples/ledger --release --target "$target" -o "target/demo/$target"
            codesign --verify --strict --verbose "target/demo/$target"
          done
          cd examples/ledger
          read -r -a words < <(sed -n 's|^// args: ||p' main.ce)
          image=../../target/demo/aarch64-apple-darwin
          "$image" "${words[@]}" | diff main.out -
          cp "$image" "$image-resigned"
          codesign --force --sign - "$image-resigned"
          codesign --verify --strict "$image-resigned"
          "$image-resigned" "${words[@]}" | diff main.out -
      - run: scripts/test

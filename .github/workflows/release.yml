name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheels:
    name: Wheel for ${{ matrix.target }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          manylinux: "2014"
          args: --release --locked --out dist
      - name: Test the wheel
        run: |
          wheels=(dist/*.whl)
          python -m pip install "${wheels[0]}[plot,dask,test]"
          mirsift bench
          mirsift annotate examples/mir-309-cluster.fa --reads examples/simulated-reads.fq.gz -o result
          grep Mir-279 result/mirnas.tsv
          # The suite starts shells, signals and pipes that Windows lacks.
          if [[ $RUNNER_OS == Windows ]]; then
            python -m pytest tests/folding tests/files tests/models
          else
            python -m pytest
          fi
      - uses: actions/setup-python@v6
        with:
          python-version: "3.x"
      - name: Run the same wheel on the newest Python
        run: |
          python -m pip install dist/*.whl
          python -m mirsift classify examples/hairpins.fa
      - uses: actions/upload-artifact@v4
        with:
          name: dist-${{ matrix.target }}
          path: dist

  sdist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - uses: PyO3/maturin-action@v1
        with:
          command: sdist
          args: --out dist
      - name: Build from the sdist and annotate
        run: |
          python -m pip install dist/*.tar.gz
          mirsift annotate examples/mir-309-cluster.fa --reads examples/simulated-reads.fq.gz -o result
          grep Mir-279 result/mirnas.tsv
      - uses: actions/upload-artifact@v4
        with:
          name: dist-source
          path: dist

  release:
    if: github.ref_type == 'tag'
    needs: [wheels, sdist]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - name: Attach the files to a GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --generate-notes

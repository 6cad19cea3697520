name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  windows:
    runs-on: windows-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install ".[test]"
      # A hosted runner has neither a GPU nor the Linux rigs. With CI unset, their tests skip.
      - run: env -u CI python -m pytest -n auto
        shell: bash

  # Real DirectML, on the software adapter of Windows. Each step runs even if the one before it failed.
  directml:
    runs-on: windows-latest
    timeout-minutes: 60
    defaults:
      run:
        shell: bash # With pipefail, so that tee keeps the exit code.
    env:
      PYTHONIOENCODING: utf-8
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install ".[test]" && mkdir directml
      - run: dmlcheck doctor --adapter warp 2>&1 | tee directml/doctor.txt
      - run: dmlcheck doctor --selftest --adapter warp 2>&1 | tee directml/selftest.md "$GITHUB_STEP_SUMMARY"
        if: ${{ !cancelled() }}
      - run: python -m pytest -m directml -rs --junitxml directml/tests.xml 2>&1 | tee directml/tests.txt
        if: ${{ !cancelled() }}
        env:
          DMLCHECK_TEST_ADAPTER: warp
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: directml-on-warp
          path: directml

  action:
    strategy:
      matrix:
        os: [ubuntu-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          models: tests/data/provider-faults/healthy.onnxtxt
          adapter: ${{ runner.os == 'Windows' && 'warp' || '' }}
          args: --require trace

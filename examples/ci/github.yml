# Save as .github/workflows/dmlcheck.yml. Replace OWNER with the account that hosts dmlcheck.
name: dmlcheck

on: [push, pull_request]

permissions:
  contents: read

jobs:
  # Without a GPU: the static and trace stages.
  models:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true # Or the models are only pointers.
      - uses: OWNER/dmlcheck@main
        with:
          models: models
          args: --require trace --also html=dmlcheck.html
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: dmlcheck
          path: dmlcheck.html

  # On a hosted Windows runner: the device stage too, on WARP, the software adapter of Windows.
  warp:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
      - uses: OWNER/dmlcheck@main
        with:
          models: models
          adapter: warp
          args: --require device --also html=dmlcheck-warp.html
      - name: Test dmlcheck's own rules on this DirectML
        if: ${{ !cancelled() }}
        continue-on-error: true # A wrong rule is no fault of your models.
        shell: bash
        run: pipx run --spec "git+https://github.com/OWNER/dmlcheck" dmlcheck doctor --selftest --adapter warp | tee selftest.md
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: dmlcheck-warp
          path: |
            dmlcheck-warp.html
            selftest.md

  # On your own Windows runner with a GPU: the device stage on real hardware. Delete this job if you have none.
  device:
    if: github.event_name == 'push' # Keeps pull requests from forks off your machine.
    runs-on: [self-hosted, windows]
    steps:
      - uses: actions/checkout@v5
        with:
          lfs: true
      - uses: OWNER/dmlcheck@main
        with:
          models: models
          args: --require device

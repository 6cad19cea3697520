name: dmlcheck
description: Find the ONNX nodes that break on DirectML. Writes annotations and a job summary.
branding:
  icon: check-square
  color: blue

inputs:
  models:
    description: Files, folders or globs, one on each line.
    default: .
  adapter:
    description: The value of `--adapter`. With `warp`, DirectML runs on a Windows runner without a GPU.
    default: ""
  runtime:
    description: The value of `--runtime`, which is an onnxruntime library, an application's folder or `system`.
    default: ""
  args:
    description: More flags, such as `--require device`. They are split at white space.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.12"
        update-environment: false # The job's own Python stays as it is.

    - name: Install dmlcheck
      id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      # In an environment of its own: onnxruntime and onnxruntime-directml overwrite each other's files.
      run: |
        # In a container or on a self-hosted runner, that Python does not find its own library.
        [ "$RUNNER_OS" != Linux ] || export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        venv="$RUNNER_TEMP/dmlcheck-venv"
        "$PYTHON" -m venv "$venv"
        if [ "$RUNNER_OS" = Windows ]; then python="$venv/Scripts/python.exe"; else python="$venv/bin/python"; fi
        "$python" -m pip install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
        echo "python=$python" >> "$GITHUB_OUTPUT"
        echo "libraries=$LD_LIBRARY_PATH" >> "$GITHUB_OUTPUT"

    - name: Check the models
      shell: bash
      env: # Inputs go through the environment, so that the shell never reads them as code.
        PYTHON: ${{ steps.install.outputs.python }}
        LD_LIBRARY_PATH: ${{ steps.install.outputs.libraries }}
        MODELS: ${{ inputs.models }}
        ADAPTER: ${{ inputs.adapter }}
        RUNTIME: ${{ inputs.runtime }}
        ARGS: ${{ inputs.args }}
        PYTHONIOENCODING: utf-8
      run: |
        set -o noglob
        IFS=$' \t\r\n' args=($ARGS)
        IFS=$'\r\n' models=($MODELS)
        args+=(${ADAPTER:+"--adapter=$ADAPTER"} ${RUNTIME:+"--runtime=$RUNTIME"})
        [[ " ${args[*]}" == *" --format"* ]] || args+=(--format github)
        "$PYTHON" -P -m dmlcheck check --also "markdown=$GITHUB_STEP_SUMMARY" \
          "${args[@]}" -- "${models[@]}"

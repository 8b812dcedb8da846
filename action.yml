name: msfix-bot
description: Open and maintain one pull request with msfix's fixes for MindSpore tensor-shape bugs.
branding:
  icon: git-pull-request
  color: blue

inputs:
  token:
    description: A token with write access to contents and pull requests.
    default: ${{ github.token }}
  paths:
    description: Files and folders to fix, one a line.
    default: .
  base:
    description: The branch to fix. By default, the repository's default branch.
    default: ""
  branch:
    description: The bot's own branch.
    default: msfix/fixes
  verify:
    description: A shell command that must pass with the fixes before they are pushed.
    default: ""
  args:
    description: Other options of msfix-bot, one argument a line, such as --select=dense-in-features.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        # The verify command keeps the job's own Python.
        update-environment: false
    - name: Install msfix
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/msfix"
        "$RUNNER_TEMP/msfix/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Run msfix-bot
      shell: bash
      # Inputs arrive as variables, so the shell never reads them as code.
      env:
        MSFIX_TOKEN: ${{ inputs.token }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_BRANCH: ${{ inputs.branch }}
        INPUT_VERIFY: ${{ inputs.verify }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        words=(--forge=github "--api-url=$GITHUB_API_URL" "--branch=$INPUT_BRANCH")
        if [ -n "$INPUT_BASE" ]; then words+=("--base=$INPUT_BASE"); fi
        if [ -n "$INPUT_VERIFY" ]; then words+=("--verify=$INPUT_VERIFY"); fi
        while read -r word; do
          if [ -n "$word" ]; then words+=("$word"); fi
        done <<< "$INPUT_ARGS"$'\n--\n'"$INPUT_PATHS"
        exec "$RUNNER_TEMP/msfix/bin/msfix-bot" "${words[@]}"

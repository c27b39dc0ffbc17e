name: gitork
description: Checks and gates pull requests' edits to skills, and pins them after the merge.

inputs:
  runner:
    description: What runs the cases, as in `--runner`. Only a job that has the key needs it.
  judge:
    description: What grades them, as in `--judge`.
  max-cost:
    description: The most dollars that one job may spend.
    default: "5"
  max-calls:
    description: The most calls that one job may make.
    default: "5000"
  improve:
    description: The skills that a scheduled job tries to improve, with spaces between them.
  settings:
    description: git settings, a `key = value` on each line.
  token:
    description: The token for the repository and its API.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Install gitork
      id: install
      shell: bash
      # A runner that is used again keeps it, under the hash of its source.
      run: |
        cd "$GITHUB_ACTION_PATH/../.."
        files=$(find pyproject.toml src -type f ! -name '*.pyc' | LC_ALL=C sort)
        venv="$RUNNER_TOOL_CACHE/gitork/$(xargs cat <<< "$files" | git hash-object --stdin)"
        if [ ! -e "$venv/installed" ]; then
          python3 -m venv --clear "$venv"
          "$venv/bin/pip" install --quiet --disable-pip-version-check .
          touch "$venv/installed"
        fi
        echo "python=$venv/bin/python" >> "$GITHUB_OUTPUT"

    - name: Install the sandbox and the agent
      if: inputs.runner && runner.environment == 'github-hosted' && runner.os == 'Linux'
      shell: bash
      env:
        BACKENDS: ${{ inputs.runner }} ${{ inputs.judge }}
      run: |
        sudo apt-get update -qq && sudo apt-get install -qq bubblewrap
        sudo sysctl --ignore --quiet --write kernel.apparmor_restrict_unprivileged_userns=0
        if [[ " $BACKENDS" == *" claude"* ]] && ! command -v claude; then
          npm install --global @anthropic-ai/claude-code
        fi

    - name: Run gitork
      shell: bash
      env:
        PYTHON: ${{ steps.install.outputs.python }}
        ORK_RUNNER: ${{ inputs.runner }}
        ORK_JUDGE: ${{ inputs.judge }}
        ORK_MAX_COST: ${{ inputs.max-cost }}
        ORK_MAX_CALLS: ${{ inputs.max-calls }}
        ORK_IMPROVE: ${{ inputs.improve }}
        ORK_SETTINGS: ${{ inputs.settings }}
        ORK_TOKEN: ${{ inputs.token }}
      run: exec "$PYTHON" -I -u -X utf8 -m gitork.action

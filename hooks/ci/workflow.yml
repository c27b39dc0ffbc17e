# Gates edits to skills. Make the status `ork/verify` a required check.
# A maintainer adds the label `ork-gate` to grade a pull request, or `ork-waiver` to let it in.
name: ork

on: # zizmor: ignore[dangerous-triggers] A fork's files are never checked out. Add no step that does.
  pull_request_target:
    branches: [main]
    types: [opened, reopened, synchronize, edited, labeled, unlabeled]
  merge_group:
  push:
    branches: [main]
  # schedule: # to recheck every champion each week
  #   - cron: "17 4 * * 1"

permissions: {}

concurrency: ork-${{ github.event_name }}-${{ github.event.number || github.ref }}-${{ github.event.label.name }}

jobs:
  verify:
    if: github.event_name == 'merge_group' || (github.event_name == 'pull_request_target' && !github.event.label)
    runs-on: ubuntu-latest
    permissions: { contents: read, pull-requests: write, statuses: write }
    steps:
      - uses: OWNER/gitork/hooks/ci@COMMIT

  record: # a waiver, or after a push, the versions of what was merged
    if: github.event_name == 'push' || github.event.label.name == 'ork-waiver'
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, statuses: write, issues: write } # issues: to create the labels
    steps:
      - uses: OWNER/gitork/hooks/ci@COMMIT

  gate: # the only job that has the key
    environment: ork
    if: github.event_name == 'schedule' || (github.event.action == 'labeled' && github.event.label.name == 'ork-gate')
    runs-on: ubuntu-latest
    permissions: { contents: write, pull-requests: write, statuses: write }
    steps:
      - uses: OWNER/gitork/hooks/ci@COMMIT
        with:
          runner: claude
          max-cost: 5
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

# Copy to .github/workflows/, set the variable GITORK_SOURCE, and make `verify` a required check.
# A reviewer lets waivers in by adding the label `ork-waiver` to the pull request.
name: ork

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install gitork
        env:
          # What pip should install, such as git+https://HOST/OWNER/gitork@COMMIT
          SOURCE: ${{ vars.GITORK_SOURCE }}
        run: python -m pip install "${SOURCE:?set the repository variable GITORK_SOURCE}"
      - name: Take the records of a fork
        if: github.event.pull_request.head.repo.fork
        env:
          FORK: ${{ github.event.pull_request.head.repo.clone_url }}
        run: |
          git config user.name CI
          git config user.email ci@example.invalid
          git ork sync --no-push
          git ork sync --no-push "$FORK"
      - name: Verify
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
          # After new commits the label must be added again, so that no waiver gets in unread.
          # What reaches the merge queue or the main branch was let in by whoever put it there.
          WAIVE: ${{ github.event_name != 'pull_request' || (github.event.action != 'synchronize' && contains(github.event.pull_request.labels.*.name, 'ork-waiver')) }}
        run: |
          options=(--fetch)
          if [ -n "${BASE//0/}" ]; then options+=(--base "$BASE"); fi
          if [ "$WAIVE" = true ]; then options+=(--allow-waivers); fi
          git ork verify "${options[@]}"

"""The GitHub Action in `hooks/ci/`: pull requests, catching up, and scheduled rechecks."""

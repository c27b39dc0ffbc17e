- id: ork-verify
  name: sealed holdouts are intact
  description: Refuses a commit that changes or deletes a sealed holdout, rubric or threshold.
  entry: git-ork verify --staged
  language: python
  stages: [pre-commit, pre-merge-commit, manual]
  # With `files:`, pre-commit would skip the hook when a holdout is deleted.
  always_run: true
  pass_filenames: false
  minimum_pre_commit_version: "3.2.0"

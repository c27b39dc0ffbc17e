"""The refs that gitork keeps. Hooks import this, so it imports nothing."""

LEDGER_REF = "refs/notes/ork"
# Moves with every append. `git notes` and forced fetches can overwrite the ref above, never this.
GUARD_REF = "refs/ork/ledger"
LEDGER_REFS = (LEDGER_REF, GUARD_REF)
TAGS = "refs/tags/skill"
KEPT_VERSIONS = "refs/ork/versions"  # each version's commit, from which a pruned tag is rebuilt

# These are never pushed.
TRACKING = "refs/ork/remotes"
BACKUPS = "refs/ork/local/backups"
DRAFTS = "refs/ork/local/drafts"
MENDED = "refs/ork/local/mended"
SYNCED = "refs/ork/local/synced"

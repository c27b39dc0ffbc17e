"""The names of gitork's refs and trailers. Hooks import this, so it imports nothing."""

LEDGER_REF = "refs/notes/ork"
# Moves with every append. `git notes` and forced fetches can overwrite the ref above, never this.
GUARD_REF = "refs/ork/ledger"
LEDGER_REFS = (LEDGER_REF, GUARD_REF)
REASONS_REF = "refs/notes/ork-reasons"  # those whose work is published, as notes on their records
TAGS = "refs/tags/skill"
KEPT_VERSIONS = "refs/ork/versions"  # each version's commit, from which a pruned tag is rebuilt

# These are never pushed.
TRACKING = "refs/ork/remotes"
LOCAL = "refs/ork/local"
BACKUPS = "refs/ork/local/backups"
DRAFTS = "refs/ork/local/drafts"
HELD_REASONS = "refs/ork/local/reasons"  # by record, until the main remote has them
MENDED = "refs/ork/local/mended"
OUTBOX = "refs/ork/local/outbox"  # what a push in progress sends, under other names
SYNCED = "refs/ork/local/synced"

RECORD_TRAILER = "Ork-Record"
REPLACES_TRAILER = "Ork-Replaces"
ERASURE_TRAILER = "Ork-Erases"

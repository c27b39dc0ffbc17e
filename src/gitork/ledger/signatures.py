"""Whether records are signed by someone whom this clone trusts."""

from collections.abc import Sequence

from gitork.errors import OrkError
from gitork.ledger.read import Ledger
from gitork.ledger.records import Record
from gitork.repo.git import as_bytes
from gitork.repo.settings import user_settings


def unsigned(ledger: Ledger, records: Sequence[Record]) -> list[Record]:
    """The records without a good ssh signature from `ork.allowedSigners`, if that is set."""
    repo = ledger.repo
    if not records or not user_settings(repo).get("ork.allowedsigners"):
        return []
    signers = repo.root / repo.text("config", "--type=path", "ork.allowedSigners")
    if not signers.is_file():
        raise OrkError(f"ork.allowedSigners names {signers}, which is not a file")
    commits = {each.commit: record for record in records if (each := ledger.index.find(record.id))}
    allowed = ("-c", f"gpg.ssh.allowedSignersFile={signers}")
    # A GPG key that happens to be in the keyring is not on the list.
    only_ssh = ("-c", "gpg.openpgp.program=false", "-c", "gpg.x509.program=false")
    log = ("log", "--no-walk", "--stdin", "--no-show-signature", "--format=%G? %H")
    lines = repo.text(
        *allowed,
        *only_ssh,
        *log,
        stdin=as_bytes("".join(f"{commit}\n" for commit in commits)),
    ).splitlines()
    good = {line.removeprefix("G ") for line in lines}
    return [record for commit, record in commits.items() if commit not in good]

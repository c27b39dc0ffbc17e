import os
import runpy
import shutil
from pathlib import Path

import pytest

from support.skills import win

PROJECT = Path(__file__).parents[2]
GIT_COMPLETION = Path("/usr/share/bash-completion/completions/git")

BASH = f"""
source /usr/share/bash-completion/bash_completion; source {GIT_COMPLETION}
eval "$(git ork completion bash)"
COMP_LINE=$1; COMP_POINT=${{#1}}; read -ra COMP_WORDS <<<"$1"
[[ $1 != *" " ]] || COMP_WORDS+=("")
COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
__git_wrap__git_main; printf '%s\\n' "${{COMPREPLY[@]}}"
"""
# A real line editor, in a pseudo-terminal, whose compadd writes down what it is offered.
ZSH = """
cat > ~/.zshrc <<'END'
autoload compinit; compinit -uD; eval "$(git ork completion zsh)"; PS1='ready>'
compadd() { if [[ $2 = offers ]]; then print -l -- $offers > ~/offers; print finished; fi }
END
zmodload zsh/zpty; zpty z env TERM=xterm zsh -di
zpty -r z seen '*ready>*'; zpty -wn z "$1"$'\\t'; zpty -r z seen '*finished*'; cat ~/offers
"""
FISH = "git ork completion fish | source; complete -C $argv[1]"
SHELLS = {"bash": [BASH, "bash"], "zsh": [ZSH, "zsh"], "fish": [FISH]}


def test_the_reference_the_man_page_and_the_completion_table_are_current():
    for path, text in runpy.run_path(PROJECT / "docs/generate.py")["derived_files"]().items():
        assert (PROJECT / path).read_text("utf-8") == text, "run `make reference`"


@pytest.mark.slow
@pytest.mark.parametrize("shell", SHELLS)
def test_commands_skills_and_versions_complete_after_git_ork(sealed, shell):
    if not shutil.which(shell) or (shell == "bash" and not GIT_COMPLETION.exists()):
        pytest.skip(f"needs {shell} with git's completion")
    win(sealed)
    sealed.git("mv", "skills/notes", "skills/renamed")
    expected = {
        "git ork rol": ["rollback"],
        "git ork decision sup": ["supersede"],
        "git ork promote --dry": ["--dry-run"],
        "git ork promote -j 4 no": ["notes"],
        "git ork rollback notes ": ["1.0.0", "1.1.0"],
        "git ork history ren": ["renamed"],
        "git ork rollback renamed ": ["1.0.0", "1.1.0"],
    }
    for line, offers in expected.items():
        printed = sealed.run(shell, "-c", *SHELLS[shell], line, timeout=60).stdout
        assert [offer.split()[0] for offer in printed.splitlines()] == offers


@pytest.mark.skipif(not shutil.which("man"), reason="needs man")
def test_the_installed_man_page_is_what_git_shows(repo, monkeypatch):
    repo.ork("help", "--install-man")
    monkeypatch.setenv("MANPATH", f"{os.environ['HOME']}/.local/share/man")
    assert "git ork promote [OPTIONS]" in repo.run("git", "ork", "--help").stdout


def test_help_names_a_command_or_a_subcommand(repo):
    assert "Usage: git ork decision new" in repo.ork("help", "decision", "new").stdout
    assert "no command promote x" in repo.ork("help", "promote", "x", code=2).stderr


def test_the_hook_is_documented_but_not_listed(repo):
    assert "\n  hook " not in repo.ork("-h").stdout
    assert "Claude Code hook payload" in repo.ork("help", "hook").stdout

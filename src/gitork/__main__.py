"""The `git-ork` command."""


def main() -> None:
    from gitork.cli.main import ork

    ork(prog_name="git ork", complete_var="_GIT_ORK_COMPLETE")


if __name__ == "__main__":
    main()

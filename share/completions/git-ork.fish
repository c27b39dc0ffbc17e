function __git_ork_offers
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l first (contains --index -- ork $words; or echo 1)
    set words $words[$first..]
    set -l typed (commandline --current-token)
    for offer in (COMP_WORDS="$words $typed" COMP_CWORD=(count $words) _GIT_ORK_COMPLETE=bash_complete git-ork)
        string replace --filter --regex '^plain,' '' -- $offer; or __fish_complete_path $typed
    end
end
complete --command git-ork --no-files --arguments '(__git_ork_offers)'
# Some versions of fish do not look up git's external commands by themselves.
complete --command git --condition '__fish_seen_subcommand_from ork' --no-files --arguments '(__git_ork_offers)'

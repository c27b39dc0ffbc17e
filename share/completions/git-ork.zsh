# zsh's completion of git calls this for `git ork`.
_git-ork() {
    local -a offers
    offers=(${(f)"$(COMP_WORDS="${words[*]}" COMP_CWORD=$((CURRENT - 1)) \
        _GIT_ORK_COMPLETE=bash_complete git-ork | sed -n 's/^plain,//p')"})
    if (( $#offers )); then compadd -a offers; else _files; fi
}
compdef _git-ork git-ork

# git's own completion calls this for `git ork`. Where it offers nothing, bash completes files.
_git_ork() {
    local first=${__git_cmd_idx:-1} offers
    offers=$(COMP_WORDS="git-ork ${words[*]:first+1}" COMP_CWORD=$((cword - first)) \
        _GIT_ORK_COMPLETE=bash_complete git-ork | sed -n 's/^plain,//p')
    __gitcomp_nl "$offers"
}

#!/bin/sh
# Stands in for git. Of the calls that write something, it kills its caller at the one numbered
# $DIE_AT: just before it for an even number, and just after it for an odd one.
case " $* " in
*" commit-tree "* | *" mktag "* | *" update-ref "* | *" --index-info "* | *" checkout-index "* | \
    *" --refresh "* | *" fetch "* | *" push "*) ;;
*) exec "$REAL_GIT" "$@" ;;
esac
step() {
    read -r taken 2>/dev/null <"$STEPS"
    echo $((taken += 1)) >"$STEPS"
    if [ "$taken" -gt "$DIE_AT" ]; then
        kill -9 "$PPID"
        exit 1
    fi
}
step
"$REAL_GIT" "$@"
status=$?
step
exit $status

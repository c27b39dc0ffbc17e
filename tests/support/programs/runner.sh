# Answers every prompt with the skill's text.
# It runs so often that it starts `cat` only for a prompt of several lines, or for a long skill.
IFS= read -r prompt && prompt=$(printf '%s\n' "$prompt" && cat)
echo "$prompt" >>"$HOME/calls"
eval "${BEFORE_RUN-}"
exec <"$ORK_SKILL_DIR/SKILL.md"
lines=0
while IFS= read -r line; do
    printf '%s\n' "$line"
    [ $((lines += 1)) -lt 40 ] || exec cat
done
printf %s "$line"

# Answers every prompt with the skill's text.
prompt=$(cat)
echo "$prompt" >>"$HOME/calls"
eval "${BEFORE_RUN-}"
exec cat "$ORK_SKILL_DIR/SKILL.md"

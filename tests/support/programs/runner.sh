# Answers every prompt with the skill's text.
prompt=$(cat)
echo "$prompt" >>"$HOME/calls"
eval "${BEFORE_RUN-}"
cat "$ORK_SKILL_DIR/SKILL.md"

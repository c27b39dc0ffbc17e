"""What a user writes to test a skill: cases, their checks, and the rubric."""

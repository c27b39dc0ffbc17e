"""The search behind `improve`. It is pure, like the rule, so that it can be simulated."""

"""What decides a verdict. It uses no git, clock or network, so `verify` can replay it."""

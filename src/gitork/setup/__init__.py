"""Setting a clone up, and finding what is amiss in it: `init` and `doctor`."""

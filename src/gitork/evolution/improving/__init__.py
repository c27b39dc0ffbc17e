"""`improve`: giving the search its runs and drafts, confirming what it finds, and writing that."""

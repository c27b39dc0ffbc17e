"""Getting cases: importing them, drafting them, and checking that they can do their job."""

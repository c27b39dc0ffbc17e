"""Taking over what OrchestKit has stored. Nothing of it is changed or deleted."""

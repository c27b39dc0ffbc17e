"""Seal a holdout, and make a challenger beat the champion on it."""

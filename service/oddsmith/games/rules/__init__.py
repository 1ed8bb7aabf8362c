"""Games whose chain is built from rules in the dice language."""

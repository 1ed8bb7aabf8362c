"""The dice language: text, to syntax tree, to distribution."""

"""Games of chance: how they end, and how long they last."""

"""Games played for money: death rolls and gambler's ruin."""

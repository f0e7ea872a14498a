"""The boundary detector, and the weights that it has learnt."""

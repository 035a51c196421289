"""What users hold: R, Result and Pair, and the recordings behind them."""

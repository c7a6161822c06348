"""Models that are linear in the context, and the regression behind them."""

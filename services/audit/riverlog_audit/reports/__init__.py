"""Sums and statistics.

For auditors: `chip_flows` and `shuffle_bias`. For operators: `takings`, over a `period`, and the
shares of the rake in `player_results`, both also as a `spreadsheet`. That has a player's own too.
"""

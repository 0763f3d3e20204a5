"""Statistics for auditors over the hands that a filter picks: `chip_flows`, `shuffle_bias`."""

"""What commands share at the terminal: `options` coming in, `output` and `statements` going out."""

"""Writing a finished hand for other tools, as `phh` or `pokerstars` text, in some `money`."""

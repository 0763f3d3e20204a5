"""Writing a finished hand for other tools: `phh`, `ohh` or `pokerstars` text, in some `money`."""

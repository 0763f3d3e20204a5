"""What an installation needs before it starts: `schemas`, `certificates`, right `setting_names`."""

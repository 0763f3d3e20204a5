"""Reading PHH. `hands` cuts a file into `sections`, and reads each one's `fields` and `actions`."""

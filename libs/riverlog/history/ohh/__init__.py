"""Reading Open Hand History. `hands` cuts a file into `objects`, and reads each one's `fields`."""

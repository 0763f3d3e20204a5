"""The one way in which this service reads tables' logs: `source`, which `postgres` implements."""

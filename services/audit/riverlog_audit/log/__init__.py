"""The one way in which this service reads logs: `source`, which `postgres` implements."""

"""How the replicas of a service divide the 256 partitions of table ids among them.

`leases` says which partitions are this replica's. It reaches the database through the protocols in
`store`, which `postgres` implements on the tables `replicas` and `leases` of the service's schema.
"""

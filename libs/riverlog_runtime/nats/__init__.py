"""NATS. `bus` has the subjects, and the two protocols that services use.

`connection` is the real `Bus`, built on `client`, and `jetstream` the real `KeptStream`.
"""

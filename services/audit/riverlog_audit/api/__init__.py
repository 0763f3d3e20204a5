"""The gRPC calls, a module for each service. They check the request, and leave the work to others.

Each bounds its long calls with a `concurrency_limit`.
"""

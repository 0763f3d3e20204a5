"""The audit service: hand history, proofs, verification and checkpoints. Internal.

It reads the table log and the ledger through views, and writes only to its own schema.

    api/      the gRPC calls
    index/    which hands have finished, and searching them
    history/  what happened in a hand or at a table, and who looked at hidden cards
    verify/   evidence, signed checkpoints, continuous verification and its findings
    reports/  statistics over many hands

Background jobs keep their place with `job_cursors`, and `instance_guard` keeps any long piece of
work from mixing what it read before a restore with what it reads after.
"""

"""The audit service: hand history, proofs, verification and checkpoints. Internal.

It reads the table log and the ledger through views, and writes only to its own schema.

    api/      the gRPC calls
    index/    which hands have finished, and searching them
    history/  what happened in a hand or at a table, and who looked at hidden cards
    verify/   evidence, signed checkpoints and continuous verification
    sweep/    verifying everything again, at long intervals
    store/    what the background jobs read and write
    reports/  sums and statistics over many hands
    integrity/  signs of collusion, and their cases

The replicas share out the background `jobs` by partition, and any of them answers any call.
`instance_guard` keeps a long piece of work from mixing what it read before a restore with what it
reads after.
"""

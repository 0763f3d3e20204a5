"""Checks the cashier's chain a page at a time, from any link."""

from collections.abc import Mapping

from riverlog.v1.evidence_pb2 import ChainHead, LedgerLink
from riverlog.verifier.cashier import CashierCheck
from riverlog.verifier.checkpoints import SignedHead
from riverlog.verifier.findings import Findings
from riverlog_audit.jobs import Pace
from riverlog_audit.store.protocols import Ledger

_EVENTS_PER_LINK = 3


async def check_links(
    ledger: Ledger,
    after: int,
    findings: Findings,
    pace: Pace,
    signed: Mapping[int, list[SignedHead]] | None = None,
) -> int:
    """Link `after` is taken on trust. Returns the last that was checked, or else that one."""
    links: list[LedgerLink] = await anext(ledger.links(max(0, after - 1)), [])
    check = CashierCheck(findings, signed)
    if after:
        digest = links.pop(0).hash if links and links[0].number == after else b""
        check.start(ChainHead(seq=after, hash=digest))
    for link in links:
        check.take(link)
        await pace.spend(_EVENTS_PER_LINK)
    return check.number

"""History across recoveries: a voided hand is in none of it, and a proof names replaced decks."""

import tomllib

from riverlog.history import Status, judge_phh
from riverlog.v1 import game_pb2
from tests.audit.history.test_history import history, refusal
from tests.harness.players import Game


async def test_a_proof_lists_each_deck_that_was_replaced_for_its_hand(start_stack, join):
    stack = start_stack(timing={"turn_ms": 600_000})
    player, other = await join(stack), await join(stack)
    game = await Game.start([player, other], no_pauses=True)
    await game.act("FOLD")
    await game.act("RAISE", 2_000)
    await other.send(game.id, sit_out={})
    recoveries = []
    for _ in range(2):
        committed, known = (await game.view()).next_commitment, [r.id for r in recoveries]
        stack.sql("UPDATE riverlog_table.eras SET began_at = '-infinity'")
        stack.sql("SELECT riverlog_table.report_loss()")
        table = await game.until(lambda table, known=known: table.recovery.id not in ["", *known])
        assert table.recovery.replaced_commitment == committed
        recoveries.append(table.recovery)
    await other.send(game.id, sit_in={})
    for _ in range(2):
        await game.act("FOLD")

    proofs = [
        (await history(player, "GetProof", hand_id=f"{game.id}-{n}")).proof for n in (1, 3, 4)
    ]
    assert [list(proof.replacements) for proof in proofs] == [[], recoveries, []]
    assert {recovery.doubt for recovery in recoveries} == {game_pb2.DOUBT_COMMITS_LOST}
    assert await refusal(history(player, "GetHand", hand_id=f"{game.id}-2")) == "HAND_NOT_FOUND"
    assert (await history(player, "GetHand", hand_id=f"{game.id}-3")).hand.steps[-1].table.hand.over
    phh = await history(player, "ExportHands", format="EXPORT_FORMAT_PHH")
    assert [hand["hand"] for hand in tomllib.loads(phh).values()] == [1, 3, 4]
    assert {verdict.status for verdict in judge_phh(phh)} == {Status.OK}
    text = await history(player, "ExportHands", format="EXPORT_FORMAT_POKERSTARS")
    assert text.count("PokerStars Hand #") == 3

"""Second factors, keys, sessions and support, in a room with real money."""

import time
import unicodedata

import grpc
import pyotp
import pytest

from tests.audit.auditing import audit_json
from tests.harness.office import (
    STRONG_PASSWORD,
    Caller,
    admin,
    holding,
    new_key,
    new_player,
    new_staff,
    operator_of,
    refused,
)
from tests.harness.players import Game
from tests.harness.waiting import eventually


@pytest.fixture(scope="module")
def stack(start_stack):
    return start_stack(play_money=False)


async def fails(call):
    try:
        await call()
    except grpc.aio.AioRpcError:
        return True
    return False


async def test_a_new_room_with_real_money_takes_no_guests(stack):
    ways = await Caller(stack).GetWaysIn()
    assert (ways.guest, ways.password, ways.outside, ways.real_money) == (False, True, False, True)
    with refused("WAY_IN_CLOSED", "no guests"):
        await Caller(stack).CreateGuest()


async def test_staff_do_no_work_without_a_second_factor_and_a_code_works_once(stack):
    nobody, staff = Caller(stack), await new_staff(stack, "support")
    with refused("SECOND_FACTOR_NOT_SET_UP"):
        await staff.FindPlayers(text="a")
    with refused("WRONG_CREDENTIALS"):
        await staff.BeginSecondFactor(password="not the password")
    app = pyotp.TOTP((await staff.BeginSecondFactor(password=STRONG_PASSWORD)).secret)
    with refused("SECOND_FACTOR_WRONG"):
        await staff.ConfirmSecondFactor(code=app.at(time.time() - 600))
    await staff.ConfirmSecondFactor(code=(used := app.now()))

    login = {"name": staff.name, "password": STRONG_PASSWORD}
    for code in ("", used, "１２３４５６"):
        with refused("SECOND_FACTOR_WRONG"):
            await nobody.SignIn(**login, second_factor_code=code)
    code = app.at(time.time() + 30)
    staff = holding(
        stack, await nobody.SignIn(**login, second_factor_code=f"{code[:3]} {code[3:]}")
    )
    assert (await staff.FindPlayers(text=staff.id)).players[0].account.second_factor

    admin(stack, "remove-second-factor", staff.id, "--why", "Lost the phone")
    await eventually(lambda: fails(staff.GetAccount))
    assert (await nobody.SignIn(**login)).session.account.needs_second_factor


async def test_the_local_operator_needs_its_code_too(stack):
    with refused("SECOND_FACTOR_WRONG"):
        await Caller(stack).SignIn(name="operator", password=stack.staff_password("operator"))


async def test_a_key_is_stored_as_a_hash_and_ends_when_revoked_or_old(stack):
    player, key, old = await new_player(stack), *[await new_key(stack, "cashier") for _ in "ab"]
    await key.Deposit(player_id=player.id, amount=5, reference="by a key")
    [payment] = (await key.ListPayments(actor_id=key.id)).payments
    assert (payment.player_id, payment.amount) == (player.id, 5)
    assert key.token[-20:] not in str(stack.sql("SELECT * FROM riverlog_lobby.api_keys"))
    with refused("TOKEN_INVALID"):
        await Caller(stack, key.token[:-4] + "aaaa").ListPayments()

    admin(stack, "revoke-key", key.id, "--why", "Leaked")
    with refused("TOKEN_INVALID"):
        await key.ListPayments()
    stack.sql("UPDATE riverlog_lobby.api_keys SET expires_at = now() WHERE key_id = %s", (old.id,))
    await eventually(lambda: fails(old.ListPayments))
    assert key.token not in stack.log("gateway") + stack.log("lobby")


async def test_a_player_ends_another_of_their_sessions_and_nobody_elses(stack):
    phone, stranger = await new_player(stack), await new_player(stack)
    laptop = holding(stack, await Caller(stack).SignIn(name=phone.name, password=STRONG_PASSWORD))
    sessions = (await laptop.ListSessions()).sessions
    [other] = [each.session_id for each in sessions if not each.current]
    with refused("NOT_FOUND"):
        await stranger.EndSession(session_id=other)
    await laptop.EndSession(session_id=other)
    await eventually(lambda: fails(phone.GetAccount))
    assert len((await laptop.ListSessions()).sessions) == 1


async def test_players_are_found_by_any_part_of_a_name_or_by_id(stack):
    thu, other = await new_player(stack, "Đặng Thu"), await new_player(stack, "100%_Dang")

    async def found(text):
        listed = (await operator_of(stack).FindPlayers(text=text)).players
        return {each.account.profile.player_id for each in listed}

    for text in (
        "dang th",
        "ĐẶNG THU",
        " ng  thu ",
        unicodedata.normalize("NFD", "Đặng T"),
        thu.id,
    ):
        assert await found(text) == {thu.id}, text
    assert await found("dang") == {thu.id, other.id}
    for text in ("d%u", "d_ng", "dang' | 'x", "da\\'x"):
        assert await found(text) == set(), text
    assert (
        admin(stack, "players", "dang th")["players"][0]["account"]["profile"]["name"] == thu.name
    )


async def test_a_reset_code_works_once_and_holds_the_wallet(stack, customer):
    support, player = await new_staff(stack, "support", second_factor=True), await customer()
    code = (await support.IssueResetCode(player_id=player.id, why="Forgot it")).code
    await eventually(lambda: fails(player.api.GetAccount))
    nobody, name = Caller(stack), player.api.name
    await nobody.ResetPassword(
        code=f" {code.upper().replace('-', ' ')} ", new_password="a new one!"
    )
    with refused("RESET_CODE_WRONG"):
        await nobody.ResetPassword(code=code, new_password="yet another")
    with refused("WRONG_CREDENTIALS"):
        await nobody.SignIn(name=name, password=STRONG_PASSWORD)
    back = holding(stack, await nobody.SignIn(name=name, password="a new one!"))
    with refused("ACCOUNT_ON_HOLD"):
        await operator_of(stack).Withdraw(player_id=player.id, amount=1, reference="too soon")
    with refused("ACCOUNT_ON_HOLD"):
        await back.QuickSeat(command_id="c", room_id="binh-dan", buy_in=20_000)


async def test_support_cannot_act_on_staff_nor_an_operators_key_take_over_an_account(stack):
    support, key = (
        await new_staff(stack, "support", second_factor=True),
        await new_key(stack, "operator"),
    )
    boss = (await operator_of(stack).GetAccount()).account.profile.player_id
    for call, fields in (
        (support.IssueResetCode, {}),
        (support.RenamePlayer, {"name": "Nobody"}),
        (support.SetSuspended, {"suspended": True}),
        (key.IssueResetCode, {}),
    ):
        with refused("FORBIDDEN"):
            await call(player_id=boss, why="A coup", **fields)


async def test_one_page_has_the_account_and_all_that_staff_did(stack, customer):
    player = await customer(deposit=700)
    await player.api.SetLimit(kind="LIMIT_KIND_LOSS", period="LIMIT_PERIOD_DAY", amount=90)
    admin(stack, "note", player.id, "Rang about a <b>hand</b>")
    admin(stack, "rename", player.id, "Politer", "--why", "Rude name")
    admin(stack, "suspend", player.id, "--until", "2100-01-01", "--why", "Abuse")
    page = admin(stack, "player", player.id)
    assert page["player"]["account"]["profile"]["name"] == "Politer"
    assert page["player"]["suspended_until_ms"] == 4_102_444_800_000
    assert (page["balance"]["available"], page["limits"][0]["amount"]) == (700, 90)
    assert [note["why"] for note in page["notes"]] == ["Rang about a <b>hand</b>"]
    assert [act["why"] for act in page["actions"]] == ["Abuse", "Rude name"]
    assert [entry["available_change"] for entry in page["statement"]["entries"]] == [700]
    assert "suspended until 2100-01-01" in stack.cli("admin", "player", player.id).stdout

    login = {"name": "Politer", "password": STRONG_PASSWORD}
    with refused("SUSPENDED"):
        await Caller(stack).SignIn(**login)
    stack.sql(
        "UPDATE riverlog_lobby.players SET suspended_until = now() WHERE player_id = %s",
        (player.id,),
    )
    back = holding(stack, await Caller(stack).SignIn(**login))
    assert (await back.GetBalance()).balance.available == 700
    await operator_of(stack).Withdraw(player_id=player.id, amount=700, reference="after it")


async def test_support_and_operators_see_only_the_cards_that_were_shown(stack, customer):
    game = await Game.start([await customer(), await customer()])
    await game.act("FOLD")
    await eventually(lambda: audit_json(stack, "search", "--table", game.id)["hands"])
    hand = {"hand_id": f"{game.id}-1"}
    auditor = Caller(stack, stack.staff_token("auditor"))
    hidden = ["".join(each.cards) for each in (await auditor.GetHand(**hand)).hand.hole_cards]
    assert len(hidden) == 2
    for staff in (await new_key(stack, "support"), operator_of(stack)):
        assert not (await staff.GetHand(**hand)).hand.hole_cards
        assert not (await staff.GetProof(**hand)).proof.openings
        [piece] = await staff.ExportHands(filter=hand, format="EXPORT_FORMAT_PHH")
        assert not any(cards in piece.text for cards in hidden)

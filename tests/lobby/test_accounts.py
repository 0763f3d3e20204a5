import asyncio
import unicodedata

import psycopg
import pytest

from riverlog.v1.account_pb2 import ROLE_AUDITOR, ROLE_OPERATOR, ROLE_PLAYER
from riverlog_lobby.accounts.names import read_name
from riverlog_lobby.accounts.postgres_store import PostgresAccountConnection
from tests.harness.waiting import eventually
from tests.lobby.visitors import GRANT, PASSWORD, Visitor, reason_of, refused, session_id, unique

STRONG = "mực tàu, giấy đỏ bên phố"


def decomposed(text):
    return unicodedata.normalize("NFD", text)


async def test_a_guest_has_a_name_and_the_welcome_grant_at_once(anonymous):
    guest = await anonymous.guest(bot=True)
    assert await guest.available() == GRANT
    account = (await guest.GetAccount()).account
    assert account == guest.session.account
    assert (account.role, account.profile.guest, account.profile.bot) == (ROLE_PLAYER, True, True)
    assert account.profile.name.startswith("Guest ")


async def test_a_guest_registers_and_keeps_id_wallet_and_label(anonymous):
    guest = await anonymous.guest(bot=True)
    await guest.open_table()
    player = await guest.register()
    elsewhere = await anonymous.sign_in(player.name)
    profile = elsewhere.session.account.profile
    assert (profile.player_id, profile.guest, profile.bot) == (guest.id, False, True)
    assert await elsewhere.available() == GRANT - 5_000
    assert len(await elsewhere.places()) == 1
    with refused("ALREADY_REGISTERED"):
        await guest.register()


async def test_vietnamese_works_composed_or_decomposed(anonymous):
    name, password = unique("Nguyễn Thị Ngọc "), "mật khẩu rất dài"
    player = await anonymous.register(decomposed(name), decomposed(password))
    assert player.name == name
    assert (await anonymous.sign_in(name, password)).id == player.id
    assert (await anonymous.sign_in(decomposed(name.upper()), decomposed(password))).id == player.id


@pytest.mark.parametrize(
    "twin", ["đặng fi", "ĐẶNG FI", decomposed("Đặng fi"), "Đặng ﬁ", "Đặng ｆｉ", " Đặng  f\ufe0fi"]
)
async def test_a_registered_name_is_taken_in_all_its_forms(anonymous, an, twin):
    tail = unique()
    await anonymous.register("Đặng fi" + tail)
    for attempt in (anonymous.register, an.register, lambda name: anonymous.guest(name=name)):
        with refused("NAME_TAKEN", field="name"):
            await attempt(twin + tail)
    assert (await an.GetAccount()).account.profile.guest


async def test_guests_may_share_a_name_and_accents_tell_names_apart(anonymous):
    tail = unique()
    first, second = (
        await anonymous.guest(name="Hoa" + tail),
        await anonymous.guest(name="Hoa" + tail),
    )
    assert first.id != second.id
    assert (await anonymous.register("Hoa" + tail)).id != (
        await anonymous.register("Hòa" + tail)
    ).id


async def test_a_name_that_passes_for_a_players_or_for_staff_is_refused(anonymous, an, service):
    tail = unique()
    await anonymous.register("An " + tail)
    for name in ("\u0410n " + tail, "Cashier", "0perator", "Riverlog " + tail):
        for attempt in (
            anonymous.register,
            an.register,
            lambda name: anonymous.guest(name=name, bot=True),
        ):
            with refused("NAME_TAKEN", field="name"):
                await attempt(name)
    with refused("NAME_TAKEN"):
        await service.CreateStaff(name="\u0410n " + tail, password=STRONG, role=ROLE_AUDITOR)


async def test_names_from_before_the_rule_still_sign_in_and_are_protected(anonymous, stack):
    tail = unique()
    for name in ("Cao " + tail, "\u0421ao " + tail, "Admin " + tail):
        player = await anonymous.register()
        stack.sql(
            "UPDATE riverlog_lobby.players SET (name, name_key, name_skeleton) = (%s, %s, NULL)"
            " WHERE player_id = %s",
            (*read_name(name), player.id),
        )
        assert (await anonymous.sign_in(name)).id == player.id
    with refused("NAME_TAKEN"):
        await anonymous.register("Ca\u043e " + tail)


async def test_of_racers_for_look_alike_names_one_gets_its_name(anonymous, an):
    tail = unique()
    racers = [anonymous.register(f"B{o} {tail}") for o in "o\u043e\u03bf"] + [
        an.register("B0 " + tail)
    ]
    outcomes = await asyncio.gather(*racers, return_exceptions=True)
    assert sorted(map(str, map(reason_of, outcomes))) == ["NAME_TAKEN"] * 3 + ["None"]


async def test_of_racers_for_one_name_one_gets_it(anonymous, an, binh):
    name = unique()
    racers = [visitor.register(name) for visitor in (anonymous, anonymous, anonymous, an, binh)]
    outcomes = await asyncio.gather(*racers, return_exceptions=True)
    assert sorted(map(str, map(reason_of, outcomes))) == ["NAME_TAKEN"] * 4 + ["None"]


@pytest.mark.parametrize("name", ["a\0b", "a\nb", "\u202eevil", "   ", "\u3164", "x" * 25])
async def test_a_bad_name_is_refused(anonymous, name):
    for attempt in (anonymous.register, anonymous.sign_in, lambda name: anonymous.guest(name=name)):
        with refused("INVALID_FIELD", field="name"):
            await attempt(name)


async def test_sql_in_a_name_stays_text(anonymous):
    name = unique("'); DROP %s--")
    assert (await anonymous.sign_in((await anonymous.register(name)).name)).name == name


@pytest.mark.parametrize("password", ["", "1234567", "x" * 129, "password\0", "x" * 5_000])
async def test_a_bad_password_is_refused(anonymous, password):
    with refused("INVALID_FIELD", field="password"):
        await anonymous.register(password=password)


async def test_unknown_names_guests_and_wrong_passwords_get_one_answer(anonymous):
    player, guest = await anonymous.register(), await anonymous.guest(name=unique())
    tries = [(player.name, "wrong\0"), (player.name, ""), (unique(), PASSWORD), (guest.name, "")]
    for name, password in tries:
        with refused("WRONG_CREDENTIALS", message="The name or the password is wrong.", field=""):
            await anonymous.sign_in(name, password)


async def test_a_refresh_token_works_again_after_a_lost_answer(anonymous, an):
    for _ in range(2):
        renewed = (await anonymous.Refresh(refresh_token=an.session.refresh_token)).session
        assert renewed.refresh_token == an.session.refresh_token
        assert await Visitor(anonymous.channel, renewed).available() == GRANT
    for forged in ("\0", an.session.access_token, an.session.refresh_token[:-1]):
        with refused("TOKEN_INVALID"):
            await anonymous.Refresh(refresh_token=forged)


async def test_the_database_holds_no_password_and_no_token(anonymous, stack):
    player = await anonymous.register()
    ((stored,),) = stack.sql(
        "SELECT p::text || s::text FROM riverlog_lobby.players p"
        " JOIN riverlog_lobby.sessions s USING (player_id) WHERE player_id = %s",
        (player.id,),
    )
    assert "$argon2id$" in stored
    for secret in (PASSWORD, player.session.refresh_token):
        assert secret not in stored and secret.encode().hex() not in stored


async def test_signing_out_ends_that_session_only(anonymous):
    phone = await anonymous.register()
    laptop = await anonymous.sign_in(phone.name)
    await phone.SignOut()
    with refused("TOKEN_INVALID"):
        await phone.GetAccount()
    with refused("TOKEN_INVALID"):
        await anonymous.Refresh(refresh_token=phone.session.refresh_token)
    assert await laptop.available() == GRANT


async def test_only_a_registered_players_session_lapses(anonymous, an, binh, stack):
    player = await binh.register()
    stack.sql(
        "UPDATE riverlog_lobby.sessions SET lapses_at = lapses_at - interval '91 days'"
        " WHERE player_id IN (%s, %s)",
        (player.id, an.id),
    )
    await anonymous.Refresh(refresh_token=an.session.refresh_token)
    for lapsed in (binh, player):
        with refused("TOKEN_INVALID"):
            await anonymous.Refresh(refresh_token=lapsed.session.refresh_token)


async def test_the_101st_session_ends_the_stalest(anonymous, stack):
    oldest = await anonymous.register()
    stack.sql(
        "INSERT INTO riverlog_lobby.sessions (session_id, player_id, refresh_hash,"
        " access_expires_ms) SELECT player_id || n, player_id, sha256((player_id || n)::bytea),"
        " access_expires_ms + n FROM riverlog_lobby.sessions, generate_series(1, 98) n"
        " WHERE player_id = %s",
        (oldest.id,),
    )
    await anonymous.sign_in(oldest.name)
    await oldest.GetAccount()
    stack.sql(
        "UPDATE riverlog_lobby.sessions SET access_expires_ms = access_expires_ms - 1"
        " WHERE session_id = %s",
        (session_id(oldest),),
    )
    await anonymous.sign_in(oldest.name)
    with refused("TOKEN_INVALID"):
        await oldest.GetAccount()


async def test_a_new_password_ends_the_other_sessions(anonymous, an):
    phone = await anonymous.register()
    laptop = await anonymous.sign_in(phone.name)
    with refused("WRONG_CREDENTIALS", field="old_password"):
        await phone.ChangePassword(old_password="not this one", new_password="a new password")
    with refused("INVALID_FIELD", field="new_password", limit=8):
        await phone.ChangePassword(old_password=PASSWORD, new_password="short")
    with refused("NOT_REGISTERED"):
        await an.ChangePassword(new_password="a new password")
    await laptop.GetAccount()

    await phone.ChangePassword(old_password=PASSWORD, new_password="a new password")
    await phone.GetAccount()
    with refused("TOKEN_INVALID"):
        await laptop.GetAccount()
    with refused("WRONG_CREDENTIALS"):
        await anonymous.sign_in(phone.name)
    assert (await anonymous.sign_in(phone.name, "a new password")).id == phone.id


async def test_no_sign_in_with_the_old_password_outlives_a_change(anonymous, stack):
    player = await anonymous.register()
    change = player.ChangePassword(old_password=PASSWORD, new_password="a new password")

    async def sign_in_until_refused():
        with refused("WRONG_CREDENTIALS"):
            while True:
                await anonymous.sign_in(player.name)

    await asyncio.gather(change, *(sign_in_until_refused() for _ in range(3)))
    query = "SELECT session_id FROM riverlog_lobby.sessions WHERE player_id = %s"
    assert stack.sql(query, (player.id,)) == [(session_id(player),)]


async def test_deleting_erases_the_name_and_leaves_log_and_ledger(anonymous, an, stack):
    player = await anonymous.register()
    table_id = await player.open_table()
    with refused("WRONG_CREDENTIALS"):
        await player.DeleteAccount(password="not this one")
    with refused("ACCOUNT_IN_USE"):
        await player.DeleteAccount(password=PASSWORD)
    await player.send(table_id, leave={})
    await eventually(player.is_paid_out)

    await player.DeleteAccount(password=PASSWORD)
    (profile,) = (await an.GetProfiles(player_ids=[player.id])).profiles
    assert profile.name == ""
    query = "SELECT p::text FROM riverlog_lobby.players p WHERE player_id = %s"
    ((stored,),) = stack.sql(query, (player.id,))
    assert player.name.lower() not in stored.lower() and "argon2" not in stored
    with refused("TOKEN_INVALID"):
        await player.open_table()
    with refused("TOKEN_INVALID"):
        await anonymous.Refresh(refresh_token=player.session.refresh_token)
    with refused("WRONG_CREDENTIALS"):
        await anonymous.sign_in(player.name)
    assert (await an.view(table_id)).creator_id == player.id
    query = "SELECT sum(balance) FROM riverlog_wallet.accounts WHERE name = %s"
    assert stack.sql(query, (player.id,)) == [(GRANT,)]
    assert (await anonymous.register(player.name)).id != player.id


async def test_an_account_is_not_deleted_while_the_wallet_buys_it_in(an, binh, stack):
    table_id = await binh.open_table()
    waiting = "SELECT FROM pg_locks WHERE NOT granted"
    with psycopg.connect(stack.postgres_dsn) as slow:
        # The hold has judged the account, and stops just before it commits.
        slow.execute("LOCK riverlog_wallet.holds IN SHARE MODE")
        sitting = asyncio.ensure_future(an.send(table_id, take_seat={"buy_in": 5_000}))
        await eventually(lambda: stack.sql(waiting))
        deleting = asyncio.ensure_future(an.DeleteAccount())
        await eventually(lambda: deleting.done() or len(stack.sql(waiting)) > 1)
        assert not deleting.done()
    await sitting
    with refused("ACCOUNT_IN_USE"):
        await deleting


async def test_profiles_skip_unknown_ids_and_have_a_limit(an, binh):
    asked = [binh.id, "\0", "a" * 16, an.id, binh.id]
    assert [p.name for p in (await an.GetProfiles(player_ids=asked)).profiles] == ["Bình", "An"]
    assert not (await an.GetProfiles()).profiles
    with refused("INVALID_FIELD", limit=200):
        await an.GetProfiles(player_ids=[an.id] * 201)


async def test_staff_is_made_once(anonymous, service):
    staff = {"name": unique(), "password": STRONG, "role": ROLE_AUDITOR}
    made = await asyncio.gather(service.CreateStaff(**staff), service.CreateStaff(**staff))
    account = (await anonymous.sign_in(staff["name"], STRONG)).session.account
    assert {answer.player_id for answer in made} == {account.profile.player_id}
    assert account.role == ROLE_AUDITOR
    for other in ({"role": ROLE_OPERATOR}, {"password": "another password"}):
        with refused("NAME_TAKEN"):
            await service.CreateStaff(**staff | other)
    for role in (0, ROLE_PLAYER, 99):
        with refused("INVALID_FIELD", field="role"):
            await service.CreateStaff(**staff | {"role": role})


async def test_staff_cannot_be_made_with_a_weak_password_or_change_to_one(anonymous, service):
    staff = {"name": unique("Support "), "role": ROLE_AUDITOR}
    for weak in ("password123", PASSWORD, staff["name"] + "!"):
        with refused("INVALID_FIELD", field="password"):
            await service.CreateStaff(password=weak, **staff)
    await service.CreateStaff(password=STRONG, **staff)
    auditor = await anonymous.sign_in(staff["name"], STRONG)
    assert await auditor.available() == 0
    with refused("INVALID_FIELD", field="new_password"):
        await auditor.ChangePassword(old_password=STRONG, new_password="qwertyuiop123")
    await auditor.ChangePassword(old_password=STRONG, new_password=(STRONG * 6)[:128])


async def test_an_ending_is_listed_though_its_token_has_long_expired(an, service, stack):
    start = (await service.ListEndedSessions()).cursor
    expire = "UPDATE riverlog_lobby.sessions SET access_expires_ms = 1 WHERE session_id = %s"
    stack.sql(expire, [session_id(an)])
    await an.SignOut()
    assert session_id(an) in (await service.ListEndedSessions(cursor=start)).sessions


async def test_an_ending_that_commits_late_is_still_listed(an, binh, service, stack):
    start = (await service.ListEndedSessions()).cursor
    dsn = stack.settings("lobby")["RIVERLOG_POSTGRES_DSN"]
    async with await psycopg.AsyncConnection.connect(dsn) as slow:
        await PostgresAccountConnection(slow).end_sessions([session_id(an)], 0)
        quick = asyncio.ensure_future(binh.SignOut())
        waiting = "SELECT 1 FROM pg_locks WHERE NOT granted"
        await eventually(lambda: quick.done() or stack.sql(waiting))
        meanwhile = await service.ListEndedSessions(cursor=start)
    await quick
    afterwards = await service.ListEndedSessions(cursor=meanwhile.cursor)
    ended = {**meanwhile.sessions, **afterwards.sessions}
    assert ended == {session_id(v): v.session.access_expires_ms for v in (an, binh)}
    assert not (await service.ListEndedSessions(cursor=afterwards.cursor)).sessions
    assert session_id(an) in (await service.ListEndedSessions(cursor="9" * 18)).sessions
    with refused("INVALID_FIELD", field="cursor"):
        await service.ListEndedSessions(cursor="-1")

"""The record of what operators did."""

from riverlog.v1 import admin_pb2 as pb
from riverlog_lobby.accounts.players import PLAYER_COLUMNS, Player
from riverlog_runtime.postgres.database import Connection, Database
from riverlog_runtime.process.clock import now_ms
from riverlog_runtime.rpc.paging import page_size, page_token, read_page_token


async def record(
    connection: Connection, operator_id: str, action: str, target: str, why: str
) -> None:
    await connection.execute(
        """
        INSERT INTO admin_actions (time_ms, operator_id, action, target, why)
        VALUES (%s, %s, %s, %s, %s)
        """,
        (now_ms(), operator_id, action, target, why),
    )


async def read_page(
    database: Database, request: pb.ListAdminActionsRequest
) -> pb.ListAdminActionsResponse:
    most, token = page_size(request.page_size), request.page_token
    before = int(read_page_token(token, r"(\d{1,18})")[0]) if token else 10**18
    found = await database.fetch(
        f"""
        SELECT action_id, time_ms, action, target, why, {PLAYER_COLUMNS}
        FROM admin_actions JOIN players p ON p.player_id = operator_id
        WHERE action_id < %s ORDER BY action_id DESC LIMIT %s
        """,
        (before, most + 1),
    )
    page = pb.ListAdminActionsResponse()
    for _, time_ms, action, target, why, *operator in found[:most]:
        who = Player(*operator).profile()
        page.actions.add(time_ms=time_ms, operator=who, action=action, target=target, why=why)
    if len(found) > most:
        page.next_page_token = page_token(found[most - 1][0])
    return page

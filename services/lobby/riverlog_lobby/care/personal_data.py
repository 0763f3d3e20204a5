"""All that the lobby holds about one player, without secrets and without other people's affairs."""

import json
from typing import Any, LiteralString

from riverlog.v1.table_pb2 import ChatLine
from riverlog_lobby.accounts.passwords.store import PasswordStore

MAX_ROWS = 2_000
"""Of each kind, newest first."""

_PARTS: dict[str, LiteralString] = {
    "account": """
        SELECT player_id, name, bot, epoch_ms(created_at) AS created_ms,
            password_hash IS NULL AS guest, subject AS outside_subject, suspended,
            epoch_ms(suspended_until) AS suspended_until_ms,
            epoch_ms(muted_until) AS muted_until_ms,
            epoch_ms(p.break_until) AS break_until_ms, epoch_ms(held_until) AS held_until_ms,
            (extract(epoch FROM every) / 60)::integer AS reminder_minutes
        FROM players p LEFT JOIN identities USING (player_id) LEFT JOIN reminders USING (player_id)
        WHERE player_id = %(id)s
    """,
    "sessions": """
        SELECT session_id, epoch_ms(started_at) AS started_ms, epoch_ms(used_at) AS used_ms
        FROM sessions WHERE player_id = %(id)s ORDER BY 2 DESC
    """,
    "hashed_addresses": """
        SELECT day, encode(address_hash, 'hex') AS hash FROM addresses WHERE player_id = %(id)s
            ORDER BY day DESC
    """,
    "seats": "SELECT table_id, seat, waiting_position FROM places WHERE player_id = %(id)s",
    "muted_players": """
        SELECT muted_id AS player_id, epoch_ms(created_at) AS time_ms FROM mutes
            WHERE player_id = %(id)s
    """,
    "staff_actions_and_notes": """
        SELECT time_ms, action, why FROM admin_actions WHERE target = %(id)s ORDER BY action_id DESC
    """,
    "chat_reports_made": """
        SELECT epoch_ms(created_at) AS time_ms, why, closed_at IS NOT NULL AS closed
        FROM chat_reports WHERE reporter_id = %(id)s ORDER BY report_id DESC
    """,
}
_OWN_LINES = """
    SELECT DISTINCT line FROM chat_reports, unnest(lines, speaker_ids) AS said (line, speaker_id)
    WHERE speaker_ids @> ARRAY[%(id)s] AND speaker_id = %(id)s LIMIT %(most)s
"""


async def personal_data(store: PasswordStore, player_id: str) -> str:
    values, data = {"id": player_id, "most": MAX_ROWS}, dict[str, Any]()
    for name, query in _PARTS.items():
        rows = await store.fetch(f"SELECT to_json(part) FROM ({query} LIMIT %(most)s) part", values)
        data[name] = [row for (row,) in rows]
    [data["account"]] = data["account"]
    lines = (ChatLine.FromString(line) for (line,) in await store.fetch(_OWN_LINES, values))
    data["own_chat_in_reports"] = [
        {"time_ms": line.time_ms, "table_id": line.table_id, "text": line.text} for line in lines
    ]
    return json.dumps(data, ensure_ascii=False)

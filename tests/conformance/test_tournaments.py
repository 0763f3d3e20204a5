"""A tournament is entered and played the same on every transport."""

from tests.conformance.players import why
from tests.gateway.visitors import new_id
from tests.harness.office import operator_of
from tests.harness.waiting import eventually


async def test_a_private_tournament_seats_those_who_have_its_code(stack, way):
    host, friend = await way.guest(), await way.guest()
    plan = {"name": "Cúp", "buy_in": 100, "max_entries": 2, "pace": {"call_ms": 0}}
    made = await host.call(
        "TournamentService.CreatePrivateTournament", command_id=new_id(), plan=plan
    )
    tournament_id, code = made.tournament.listing.tournament_id, made.tournament.invitation_code

    def enter(player, code):
        named = {"tournament_id": tournament_id, "invitation_code": code}
        return player.call("TournamentService.EnterTournament", command_id=new_id(), **named)

    assert await why(enter(friend, "")) == "INVITATION_REQUIRED"
    for player in (host, friend):
        assert (await enter(player, code)).entry.player_id == player.id

    async def places():
        return (await friend.call("LobbyService.GetPlaces")).places.places

    [place] = await eventually(places)
    await friend.watch(place.table.table_id)
    await friend.until(lambda: friend.updates[-1].own.cards)
    table = friend.updates[-1].table
    assert (table.settings.name, table.settings.tournament.tournament_id) == ("Cúp", tournament_id)
    assert await why(friend.send(leave={})) == "TOURNAMENT_TABLE"
    await host.watch(friend.table_id)
    await host.until(lambda: all(seat.name for seat in host.updates[-1].table.seats))

    await operator_of(stack).CancelTournament(tournament_id=tournament_id, why="Enough")

    async def has_no_place():
        return not await places()

    await eventually(has_no_place)

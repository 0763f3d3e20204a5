"""The fields of one Open Hand History hand, checked for form and put in the engine's order."""

from collections.abc import Sequence

from riverlog.history.amounts import as_text, total
from riverlog.history.ohh.values import Node
from riverlog.history.record import (
    UNKNOWN_CARD,
    Record,
    Step,
    Verb,
    Wins,
    check_player_count,
    read_cards,
    read_min_raise,
)
from riverlog.history.verdict import Amount, Unreadable, Unsupported, excerpt
from riverlog.holdem import HOLDEM, OMAHA, MinRaise, Variant

GAMES = {HOLDEM: ("Holdem", "NL"), OMAHA: ("Omaha", "PL")}

_VERBS = {
    "fold": Verb.FOLD,
    "check": Verb.CHECK,
    "call": Verb.CALL,
    "bet": Verb.BET_OR_RAISE_BY,
    "raise": Verb.BET_OR_RAISE_BY,
    "dealt cards": Verb.REVEAL,
    "shows cards": Verb.REVEAL,
    "mucks cards": Verb.MUCK,
}
_POSTS = ("post ante", "post dead", "post sb", "post bb", "straddle", "post extra blind")
_BESIDE_THE_HAND = ("sits down", "stands up", "added chips", "add chips")


class Seating:
    """Who is dealt in, clockwise from the left of the button."""

    def __init__(self, hand: Node) -> None:
        self._listed = hand.required("players").items()
        button = hand.required("dealer_seat").whole()
        for field in ("id", "seat"):
            numbers = [player.required(field).whole() for player in self._listed]
            if len(set(numbers)) < len(numbers):
                raise Unreadable(f"two players have the same {field}")
        playing = [
            player
            for player in self._listed
            if player.optional("is_sitting_out").value is not True
            and player.required("starting_stack").amount()
        ]
        playing.sort(key=lambda p: ((seat := p.required("seat").whole()) <= button, seat))
        self._ids = [player.required("id").whole() for player in playing]
        self._order = {player_id: place for place, player_id in enumerate(self._ids)}
        self.names = [f"player {player_id}" for player_id in self._ids]
        self.stacks = [player.required("starting_stack").amount() for player in playing]

    def find(self, holder: Node) -> int:
        named = holder.required("player_id")
        if named.whole() not in self._order:
            raise Unreadable(f"{named.place} is {named.value}, who is not among those dealt in")
        return self._order[named.whole()]

    def as_listed(self, stacks: Sequence[Amount | None]) -> tuple[Amount | None, ...]:
        """In the order of `players`, with those who sit out."""
        by_id = dict(zip(self._ids, stacks, strict=True))
        return tuple(
            by_id.get(player.required("id").whole(), player.optional("starting_stack").amount())
            for player in self._listed
        )


class _Posts:
    """The antes and blinds, which the engine posts by itself."""

    def __init__(self, hand: Node, seating: Seating) -> None:
        self._stacks = seating.stacks
        self.small = hand.optional("small_blind_amount").amount()
        self.big = hand.required("big_blind_amount").amount()
        if not self.big:
            raise Unreadable("big_blind_amount must be more than 0")
        self._posted: dict[str, list[tuple[int, Amount]]] = {kind: [] for kind in _POSTS}

    def add(self, kind: str, player: int, amount: Amount) -> None:
        """Further blinds are a newcomer's posts: a small one is dead, and a big one is live."""
        if self._posted[kind]:
            kind = {"post sb": "post dead", "post bb": "post extra blind"}.get(kind, kind)
        self._posted[kind].append((player, amount))

    def antes(self) -> list[Amount]:
        return self._by_player([*self._posted["post ante"], *self._posted["post dead"]])

    def are_antes_matched(self) -> bool:
        """Those that everybody posts are. One for the table, or a dead blind, is not."""
        return all(self._by_player(self._posted["post ante"])) and not self._posted["post dead"]

    def blinds(self) -> list[Amount]:
        """One that is short keeps its full price."""
        small, big = self._posted["post sb"], self._posted["post bb"]
        if self._posted["straddle"] and len(self._stacks) == 2:
            raise Unsupported("a straddle needs at least three players")
        blinds = self._by_player([*small, *big, *self._posted["straddle"]])
        posts = self._by_player(self._posted["post extra blind"])
        antes, last = self.antes(), len(blinds) - 1
        usual = (last, 0) if last == 1 else (0, 1)
        for posted, place, price in zip((small, big), usual, (self.small, self.big), strict=True):
            player = posted[0][0] if posted else place
            if total([antes[player], blinds[player]]) >= self._stacks[player]:
                blinds[player] = max(blinds[player], price)
            elif posted and price and posted[0][1] != price:
                told = f"{as_text(posted[0][1])}, where the stakes say {as_text(price)}"
                raise Unsupported(f"a player who is not all-in posts a blind of {told}")
        if max(blinds) < self.big:
            raise Unsupported("nobody posts the big blind")
        return [
            total([blind, post]) if blind else total([], less=post)
            for blind, post in zip(blinds, posts, strict=True)
        ]

    def _by_player(self, posted: list[tuple[int, Amount]]) -> list[Amount]:
        players = range(len(self._stacks))
        return [total([amount for by, amount in posted if by == player]) for player in players]


def read_record(hand: Node, seating: Seating, min_raise: MinRaise) -> Record:
    """Raises Unreadable or Unsupported. `min_raise` applies unless the hand names its own rule."""
    variant = _read_variant(hand)
    check_player_count(len(seating.stacks), variant, "players")
    posts, unknown = _Posts(hand, seating), (UNKNOWN_CARD,) * variant.hole_cards
    deal = [Step("", Verb.DEAL_HOLE, player, unknown) for player in range(len(seating.stacks))]
    steps = deal + _read_steps(hand, seating, posts)
    return Record(
        variant=variant,
        names=seating.names,
        stacks=list(seating.stacks),
        antes=posts.antes(),
        blinds=posts.blinds(),
        min_bet=posts.big,
        trim_antes=posts.are_antes_matched(),
        min_raise=read_min_raise(hand.fields(), min_raise),
        steps=steps,
        wins=_read_wins(hand, seating),
    )


def _read_variant(hand: Node) -> Variant:
    limit = hand.required("bet_limit")
    game, betting = hand.required("game_type").text(), limit.required("bet_type").text()
    if limit.optional("bet_cap").amount():
        raise Unsupported("the betting has a cap")
    for variant, (known_game, known_betting) in GAMES.items():
        if (game.lower(), betting.upper()) == (known_game.lower(), known_betting):
            return variant
    raise Unsupported(
        f"the game {excerpt(f'{betting} {game}')} is neither 'NL Holdem' nor 'PL Omaha'"
    )


def _read_steps(hand: Node, seating: Seating, posts: _Posts) -> list[Step]:
    """Actions are numbered through all rounds. A street has the number of the action after it."""
    steps, number, betting = list[Step](), 0, False
    for street in hand.required("rounds").items():
        if cards := _read_cards(street):
            steps.append(Step(" ".join(cards), Verb.DEAL_BOARD, cards=cards, number=number))
        for action in street.optional("actions").items():
            name = action.required("action").text()
            kind = name.lower()
            if kind in _VERBS:
                player, amount = seating.find(action), action.optional("amount").amount()
                text = f"{seating.names[player]} {name} {as_text(amount) if amount else ''}".strip()
                steps.append(Step(text, _VERBS[kind], player, _read_cards(action), amount, number))
                betting |= _VERBS[kind] is not Verb.REVEAL
            elif kind in _POSTS and not betting:
                posts.add(kind, seating.find(action), action.required("amount").amount())
            elif kind not in _BESIDE_THE_HAND:
                when = " after the betting has begun" if kind in _POSTS else ""
                raise Unsupported(f"{action.place} is {excerpt(name)}{when}")
            number += 1
    return steps


def _read_cards(holder: Node) -> tuple[str, ...]:
    cards = holder.optional("cards")
    words = [card.text() for card in cards.items()]
    try:
        return read_cards(words) if words else ()
    except Unreadable as error:
        raise Unreadable(f"{cards.place}: {error}") from None


def _read_wins(hand: Node, seating: Seating) -> Wins:
    won: list[list[Amount]] = [[] for _ in seating.stacks]
    rakes = []
    for pot in hand.required("pots").items():
        rakes.append(total([pot.optional("rake").amount(), pot.optional("jackpot").amount()]))
        for win in pot.optional("player_wins").items():
            if win.optional("cashout_amount").amount():
                raise Unsupported("a player cashed out of an all-in")
            won[seating.find(win)].append(win.required("win_amount").amount())
    return Wins([total(amounts) for amounts in won], rakes)

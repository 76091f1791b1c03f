"""Cuts a very large change into pieces of whole races, so that rounds can come between them."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import Connection

from forecaster.election.description import Descriptions
from forecaster.service.intake.timeline import Timeline
from forecaster.store import counts, sayings
from forecaster.store.counts import Change

ROWS_A_PIECE = 20_000  # more only if one race has more, or to keep to about `_MOST_PIECES`
_MOST_PIECES = 8  # each is followed by a refit of all that came before it


@dataclass(frozen=True, slots=True)
class Piece:
    change: Change
    described: Descriptions

    def __bool__(self) -> bool:
        return bool(len(self.change.counts) or self.described)


def add_piece(connection: Connection, piece: Piece, fetch_id: int, timeline: Timeline) -> None:
    change = replace(piece.change, time=timeline.event(piece.change.time))
    if len(change.counts):
        counts.add_change(connection, change, fetch_id)
    if piece.described:
        sayings.add_saying(connection, sayings.Said(change.time, change.feed, piece.described))


def pieces_of(whole: Piece) -> list[Piece]:
    """In the order of new lines' numbers. Only races of which the reply says something new count towards a piece."""
    change, described = whole.change, whole.described
    races, size = change.counts.race.tolist(), max(ROWS_A_PIECE, len(change.counts) // _MOST_PIECES)
    piece_of, room, last = {}, size, 0
    for race, rows in sorted(Counter(races).items()):
        if race in described:
            if rows > room < size:
                room, last = size, last + 1
            room -= rows
        piece_of[race] = last
    numbers = np.fromiter(map(piece_of.__getitem__, races), np.int64, len(races))
    pieces = (
        Piece(
            replace(change, counts=change.counts[numbers == piece], lines=change.lines[numbers == piece]),
            {race: news for race, news in described.items() if piece_of.get(race, 0) == piece},
        )
        for piece in range(last + 1)
    )
    return list(filter(None, pieces))

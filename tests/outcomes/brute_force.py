"""Each rule worked out the slow way, in exact fractions, over every order in which ties could be broken."""

from fractions import Fraction
from itertools import permutations

from forecaster.election.race import Rule


def fates(race, votes):
    """For each candidate, the part of all tie-breaks in which they are elected, and that in which they go on."""
    names, total = [name for name in votes if name != "Other"], sum(votes.values())
    orders = [
        order
        for order in permutations(names)
        if sorted(map(votes.get, order), reverse=True) == list(map(votes.get, order))
    ]
    bar = Fraction(race.threshold or 50).limit_denominator(3) / 100
    elected, advances = dict.fromkeys(names, Fraction(0)), dict.fromkeys(names, Fraction(0))
    for order in orders:
        share = Fraction(votes[order[0]], total)
        if set(names) == {"Yes", "No"}:
            yes = Fraction(votes["Yes"], total)
            chosen, target = ["Yes" if yes > bar or (yes == bar != Fraction(1, 2)) else "No"], elected
        elif race.rule is Rule.TOP_TWO or (race.rule is Rule.MAJORITY and share <= bar):
            chosen, target = order[:2], advances
        elif race.rule is Rule.RANKED_CHOICE and share <= bar:
            chosen, target = [], elected
        else:
            chosen, target = order[: race.seats], elected
        for name in chosen:
            target[name] += Fraction(1, len(orders))
    return elected, advances


def allocations(votes, seats, method, held=None):
    """Every way in which a method could give out the seats, as a set of tuples."""
    states, total = {tuple(held or [0] * len(votes))}, sum(votes)
    quota = total // (seats + 1) + 1 if method == "droop" else Fraction(total, seats)

    def claim(own, won):
        divisors = {
            "dhondt": won + 1,
            "sainte_lague": 2 * won + 1,
            "modified_sainte_lague": 2 * won + 1 if won else Fraction(7, 5),
        }
        return Fraction(own) / divisors[method] if method in divisors else Fraction(own) / quota - won

    for _ in range(seats):
        following = set()
        for state in states:
            claims = {at: claim(own, state[at]) for at, own in enumerate(votes) if own}
            best = max(claims.values())
            following |= {(*state[:at], state[at] + 1, *state[at + 1 :]) for at in claims if claims[at] == best}
        states = following
    return states

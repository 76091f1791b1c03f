"""The thresholds at which a count is doubted."""

from datetime import timedelta

# A cache can serve an old copy for many minutes; a reset that outlasts this is taken to be meant.
OLD_COPY_WAIT = timedelta(minutes=30)
# An unstamped copy is known only if it is among its race's latest counts: this many, and more for each of its cells.
COUNTS_RECALLED = 2048
COUNTS_RECALLED_A_CELL = 24
# How long a correction that reverses the lead must stand before a projection may rest on it.
REVERSAL_WAIT = timedelta(hours=1)
# A reversal that moves less than this part of the unit's votes is an ordinary correction in a close race.
REVERSAL_SIZE = 0.01
# The wait for any other fall of this part of the unit's votes and this many, and for a one-sided gain.
FALL_WAIT = timedelta(minutes=30)
FALL_SIZE = 0.02
FALL_VOTES = 20
ONE_SIDED_GAIN = 0.1  # of the unit's votes
MAJOR_SHARE = 0.15  # a candidate with this share has votes in any batch
MISSING_VOTES = 50  # a zero is odd where this many votes were due

# Votes seen this long before the election's first polls close are a rehearsal.
REHEARSAL_LEAD = timedelta(hours=2)
# Early votes that built up over this long may be a real count, unless they stopped this long before the close.
BUILD_UP, LULL = timedelta(minutes=10), timedelta(minutes=30)
# Those that came all at once are counted only this long after the close.
REHEARSAL_WAIT = timedelta(hours=1)
# Votes that come later than this after the close are the canvass's, and mostly late mail.
ELECTION_NIGHT = timedelta(hours=14)
LONGEST_CANVASS = timedelta(days=60)
# A race's first votes come within this of its polls closing.
FIRST_VOTES_WAIT = timedelta(hours=6)
# But a count may begin the next day, so only one first seen later than this is surely an old one.
LATEST_START = timedelta(days=2)
# How long a feed gets to add to a first report that has a lone name, a lopsided lone count, or only final places.
LISTING_WAIT = timedelta(hours=1)

# Feeds that publish shares let a candidate's votes dip by this part of the total, which is no correction.
ROUNDING = 0.003

# A count is impossible above a multiple of what its electorate could cast, plus slack for tiny places.
ELECTORATE_MULTIPLE = 1.5
SLACK_VOTES = 500

# An extra digit multiplies a figure, and its odds against the others, by ten.
DIGIT_VOTES = 10  # the least figure whose growth tells anything
DIGIT_GAIN = 200
LEAP = 5  # the least growth of a figure that gains a digit and also falls a little
DIGIT_ODDS_LEAST = 10**0.5  # times its usual odds, from which a tenth of the figure is the nearer to them
DIGIT_ODDS = 5  # times the odds in the baseline
DIGIT_ODDS_AMONG_PLACES = 7  # times those in the race's other places, which differ more
DIGIT_ODDS_MOST = 15  # above this against a rival, a tenth would be a landslide too
DIGIT_SIZE = 1.5  # one figure over this many times its unit's guessed size
# How many times faster than the others a tenfold figure grew: where the count fits a guess at its size, and where not.
DIGIT_PACE_FITTING, DIGIT_PACE = 40, 12
LOST_DIGIT = 4  # the other figures over one that lost a digit

# Columns look swapped where a lopsided unit, mostly counted, reports about the mirror image of what it should.
SWAP_LEAD = 0.2
SWAP_COUNTED = 0.5
SWAP_VOTES = 200
SWAP_WITNESSES = 3  # other units, which tell a swap from a landslide; until there are that many, a mirror is a swap

# A name with less than this share, and too few votes to close the gap, is no misspelling worth a word.
TRIVIAL_SHARE = 0.01

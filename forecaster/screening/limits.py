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
# Votes seen this long before the election's first polls close are a rehearsal.
REHEARSAL_LEAD = timedelta(hours=2)
# A race's first votes come within this of its polls closing.
FIRST_VOTES_WAIT = timedelta(hours=6)

# Feeds that publish shares let a candidate's votes dip by this part of the total, which is no correction.
ROUNDING = 0.003

# A count is impossible above a multiple of what is known of its unit, plus slack for tiny places.
ELECTORATE_MULTIPLE = 1.5
EXPECTED_MULTIPLE = 3.0
BASELINE_MULTIPLE = 3.0
SLACK_VOTES = 500
# Where nothing is known of the unit: a figure of this many votes grows tenfold, and the others by under this multiple.
DIGIT_VOTES = 100
DIGIT_OTHERS = 1.5

# Columns look swapped where a lopsided unit, mostly counted, reports about the mirror image of what it should.
SWAP_LEAD = 0.2
SWAP_COUNTED = 0.5
SWAP_VOTES = 200
SWAP_WITNESSES = 3  # other units, which tell a swap from a landslide; until there are that many, a mirror is a swap

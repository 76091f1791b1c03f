"""The formats that a feed can have."""

from collections.abc import Mapping
from functools import partial

from forecaster.feeds.readers import brazil_tse, counts_csv, enhanced_voting, nyt_2020
from forecaster.feeds.readers.ap_api import reader as ap_api
from forecaster.feeds.readers.clarity import reader as clarity
from forecaster.feeds.readers.czech_volby import reader as czech_volby
from forecaster.feeds.readers.flat import reader as flat
from forecaster.feeds.readers.nist_1500_100 import reader as nist_1500_100
from forecaster.feeds.reading import Reader

FORMATS: Mapping[str, Reader] = {
    "ap-api": ap_api.read,
    "brazil-tse": brazil_tse.read,
    "clarity": clarity.read,
    "czech-volby": czech_volby.read,
    "enhanced-voting": enhanced_voting.read,
    "nist-1500-100": nist_1500_100.read,
    "nyt-2020": nyt_2020.read,
    "counts-csv": counts_csv.read,
    **{preset: partial(flat.read, preset) for preset in flat.PRESETS},
}
# Their publishers are known to list every unit before it reports. Others may list only those that have.
LIST_ALL_UNITS = frozenset({"ap-api", "clarity", "nyt-2020", "minnesota", "florida", "pennsylvania"})
# A row that leaves one of their files is withdrawn.
LIST_ALL_ROWS = frozenset({"clarity", "enhanced-voting", "nist-1500-100", "nyt-2020", *flat.PRESETS})

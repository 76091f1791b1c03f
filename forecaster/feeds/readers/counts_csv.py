"""The product's own table of counts."""

from forecaster.feeds.decoding import only_file
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.inputs.counts import parse_counts


def read(parts: Parts, source: str, options: Options) -> Reading:
    return Reading(parse_counts(only_file(parts, source), source))

"""The Czech Statistical Office's XML: a file of running totals, or every precinct batch so far with lists of names."""

from forecaster.election.errors import ForecasterError
from forecaster.feeds.collector import Collector
from forecaster.feeds.decoding import is_markup, tag_of, unpacked, xml_root
from forecaster.feeds.readers.czech_volby.batches import add_batches
from forecaster.feeds.readers.czech_volby.names import read_names
from forecaster.feeds.readers.czech_volby.totals import add_totals
from forecaster.feeds.reading import Options, Parts, Reading


def read(parts: Parts, source: str, options: Options) -> Reading:
    found, files = Collector(source), [unpacked(part, source) for part in parts]
    roots = [tag_of(xml_root(file, source)) if is_markup(file) else "" for file in files]
    if batches := [file for file, root in zip(files, roots, strict=True) if root == "VYSLEDKY_OKRSKY"]:
        lists = [file for file, root in zip(files, roots, strict=True) if root != "VYSLEDKY_OKRSKY"]
        add_batches(found, batches, {key: name for file in lists for key, name in read_names(file, source).items()})
    elif roots[0].startswith("VYSLEDKY"):
        add_totals(found, files[0])
    else:
        raise ForecasterError(f"{source} is not XML whose root is VYSLEDKY or VYSLEDKY_OKRSKY, so it holds no results.")
    return found.reading(options)

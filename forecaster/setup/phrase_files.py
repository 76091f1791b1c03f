"""`phrases`: starts or renews the user's catalog for a language, with every phrase that readers may see."""

import io
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import write_po
from jinja2.ext import babel_extract

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import read_config
from forecaster.inputs.settings.site import language_tag
from forecaster.resources import resource_folder
from forecaster.site.files import replacing
from forecaster.site.languages import FOLDER, read_catalog
from forecaster.text import count_of

_KEYWORDS = {"phrase": (1,), "message": (1,), "_": (1,), "plural": (1, 2)}
_METHODS = [("**.py", "python"), ("**.j2", babel_extract), ("**.js", babel_extract)]


def all_phrases(*folders: Path) -> Catalog:
    catalog = Catalog()
    for folder in (Path(__file__).parents[1], resource_folder("templates"), *folders):
        for name, _, words, *_ in extract_from_dir(folder, _METHODS, keywords=_KEYWORDS):  # type: ignore[arg-type]
            if words and all(words):
                catalog.add(words, locations=[(name, 0)])
    return catalog


def write_phrases(config: Path, tag: str) -> str:
    """Keeps whatever the file already has."""
    if not (templates := read_config(config, FORMATS).site.templates):
        raise ForecasterError(f'{config}: set `templates = "templates"` in [site], for the folder of your phrases.')
    try:
        tag = language_tag(tag)
    except ValueError as error:
        raise ForecasterError(f"The language {error}.") from None
    path, catalog = templates / FOLDER / f"{tag}.po", Catalog(tag.replace("-", "_"), header_comment="", fuzzy=False)
    for entry in read_catalog(path) if path.exists() else ():
        if entry.id:
            catalog[entry.id] = entry
    path.parent.mkdir(parents=True, exist_ok=True)
    for entry in all_phrases(templates):
        if entry.id and entry.id not in catalog:
            catalog.add(entry.id, ("",) * catalog.num_plurals if entry.pluralizable else "", entry.locations)
    write_po(written := io.BytesIO(), catalog, width=120, include_lineno=False)
    with replacing(path) as file:
        file.write(written.getvalue().decode())
    return f"Wrote {path}, with {count_of(len(catalog), 'phrase')}. Those that you leave empty stay as they are."

"""What the sections of election.toml are built from."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationInfo


def beside_config(path: Path, info: ValidationInfo) -> Path:
    folder: Path = (info.context or {})["folder"]
    if not str(path).isprintable():
        raise ValueError("has a backslash that TOML reads as a control character; use forward slashes")
    return (folder / (path.expanduser() if path.parts[:1] == ("~",) else path)).resolve()


def listed(value: object) -> object:
    """One text stands for a list of one."""
    return [value] if isinstance(value, str) else value


def suggestion(word: str, choices: Collection[str]) -> str:
    likely = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {likely[0]!r}?" if likely else f"the choices are {', '.join(sorted(choices))}"


def _web_address(url: str) -> str:
    if not re.fullmatch(r"https?://[A-Za-z0-9.-]+(:\d{1,5})?(/[\w./~%-]*)?", url):
        raise ValueError('must be an address such as "https://results.example.org/"')
    return url.removesuffix("index.html").rstrip("/") + "/"


Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
TextList = Annotated[list[Text], BeforeValidator(listed)]
WebAddress = Annotated[Text, AfterValidator(_web_address)]  # of a folder
Seconds = Annotated[float, Field(ge=0.05, le=86_400)]
LocalPath = Annotated[Path, Field(strict=False), AfterValidator(beside_config)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False, validate_default=True)

"""The US states, by postal code."""

from forecaster.matching.names import fold

_STATE_LIST = (
    "al alabama,ak alaska,az arizona,ar arkansas,ca california,co colorado,ct connecticut,de delaware,"
    "dc district of columbia,fl florida,ga georgia,hi hawaii,id idaho,il illinois,in indiana,ia iowa,ks kansas,"
    "ky kentucky,la louisiana,me maine,md maryland,ma massachusetts,mi michigan,mn minnesota,ms mississippi,"
    "mo missouri,mt montana,ne nebraska,nv nevada,nh new hampshire,nj new jersey,nm new mexico,ny new york,"
    "nc north carolina,nd north dakota,oh ohio,ok oklahoma,or oregon,pa pennsylvania,pr puerto rico,ri rhode island,"
    "sc south carolina,sd south dakota,tn tennessee,tx texas,ut utah,vt vermont,va virginia,wa washington,"
    "wv west virginia,wi wisconsin,wy wyoming"
)
STATES = {entry[:2]: entry[3:] for entry in _STATE_LIST.split(",")}


def is_state(text: str) -> bool:
    """Whether it is the name or postal code of a US state."""
    name = fold(text).removeprefix("state of ").removeprefix("commonwealth of ").removesuffix(" state")
    return name in STATES or name in STATES.values()

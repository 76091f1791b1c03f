"""An election, reports and a time in; a forecast out. Nothing here has a clock or does I/O."""

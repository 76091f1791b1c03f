from forecaster.cli.options import Config


def reparse(config: Config) -> None:
    """Read the stored replies again, after mending a feed's format.

    Stop the daemon first.
    """
    from forecaster.service.intake.reparse import reparse_night

    outcome = reparse_night(config)
    print(f"Replies read: {outcome.read:,}, of which {outcome.gained:,} newly give counts.")
    if outcome.unreadable:
        print(f"Replies still unreadable: {len(outcome.unreadable):,}. The last: {outcome.unreadable[-1]}")
    print(f"The database as it was is kept in {outcome.earlier}.")

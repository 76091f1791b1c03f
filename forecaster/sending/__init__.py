"""Sends the outbox to Slack, email, phones and the like, through Apprise."""

"""From a file to a ``Dataset``: the formats give a ``Table``, and the rest interprets it."""

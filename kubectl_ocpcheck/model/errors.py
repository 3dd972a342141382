"""The failure that users are meant to read."""


class OcpcheckError(Exception):
    """Ends the run with exit 2. The message names the cause and the next step, and holds no secret."""

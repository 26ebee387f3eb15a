"""The one error that the command reports without a stack trace."""


class TwinError(Exception):
    """A twin cannot be written as asked."""

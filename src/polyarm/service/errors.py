"""The service's errors, and the HTTP status that carries each one to a remote caller."""

from polyarm.core.errors import InputError, PolyarmError


class NotFoundError(InputError):
    """No experiment or key has that name."""


class ExistsError(InputError):
    """The name is taken."""


class TooLargeError(InputError):
    """A request's body is over a limit."""


class AccessError(PolyarmError):
    """The server wants an API key, or one with more rights."""


class UnavailableError(PolyarmError):
    """The store could not be reached or written. Nothing was acknowledged: try again, with the same ids."""


STATUSES: dict[type[PolyarmError], int] = {
    NotFoundError: 404,
    ExistsError: 409,
    TooLargeError: 413,
    AccessError: 403,
    UnavailableError: 503,
    InputError: 422,
}

"""The sizes past which a request is refused. docs/deploy.md lists them for users."""

from polyarm.core.errors import InputError

ARMS = 20_000
BATCH = 10_000
BODY_BYTES = 8 * 2**20
# Creating an experiment may carry a saved Bandit.
CREATE_BYTES = 128 * 2**20
# In memory a value takes far more room than its text, and a list or an object more still.
BODY_VALUES = 4_000_000
BODY_CONTAINERS = 500_000
FEATURES = 2_000
# The context's feature names times the arms'. Were they all numbers, the learner would be near STATE_BYTES.
FEATURE_PAIRS = 5_000
# In place of FEATURES, with each number of a vector counted, for a learner that takes offers.
HASHED_NUMBERS = 20_000
OFFER_BYTES = BODY_BYTES
SLATE = 100
# Of a call's offers and their contexts, counted once for each position, as an exported log has them.
LOGGED_BYTES = 128 * 2**20
IDENTIFIER_CHARACTERS = 256
POLICY_CHARACTERS = 4_000
STATE_BYTES = 256 * 2**20
TEXT_CHARACTERS = 2_000
# Far above any real reward, and low enough that sums of squares stay finite.
MAGNITUDE = 1e30
# The verdict divides by the span of the rewards.
LEAST_SPAN = 1e-300
WAIT_SECONDS = 366 * 86_400
WINDOW = 10_000_000
# Requests queued for a commit, beyond which the server answers 503 rather than grow.
QUEUED = 20_000


def check_logged_size(decisions: int, size: int) -> None:
    if decisions > BATCH:
        raise InputError(f"A batch makes at most {BATCH:,} decisions, with each position counted. Send smaller ones.")
    if size > LOGGED_BYTES:
        raise InputError(
            f"The offers and contexts of one call come to at most {LOGGED_BYTES // 2**20} MiB, counted once for "
            "each position. Send smaller batches, or ask for shorter slates."
        )


def check_state_size(what: str, size: int) -> None:
    if size > STATE_BYTES:
        raise InputError(
            f"{what} would hold {size / 2**20:,.0f} MiB, and an experiment's limit is {STATE_BYTES // 2**20} MiB. "
            "Use a shorter window, or a smaller model."
        )

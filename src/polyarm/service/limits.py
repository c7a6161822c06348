"""The sizes past which a request is refused. docs/deploy.md lists them for users."""

ARMS = 20_000
BATCH = 10_000
BODY_BYTES = 8 * 2**20
# Creating an experiment may carry a saved Bandit.
CREATE_BYTES = 128 * 2**20
FEATURES = 2_000
IDENTIFIER_CHARACTERS = 256
POLICY_BYTES = 256 * 2**20
POLICY_CHARACTERS = 4_000
TEXT_CHARACTERS = 2_000
# Far above any real reward, and low enough that sums of squares stay finite.
MAGNITUDE = 1e30
WAIT_SECONDS = 366 * 86_400
# Requests queued for a commit, beyond which the server answers 503 rather than grow.
QUEUED = 20_000

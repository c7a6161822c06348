"""Whatever could stop a request from being learned later, on any replica, is refused before anything is drawn."""

from pydantic_core import to_json

from polyarm.features.offers import has_long_vector
from polyarm.service import limits
from polyarm.service.commits.drafts import Draft
from polyarm.service.commits.jobs import NotReadyError
from polyarm.service.messages.requests import DecisionRequest
from polyarm.service.state import contexts
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.state.learner import check_takes_offers
from polyarm.service.state.novelty import Novelty, Use
from polyarm.service.state.offer import Offer


def measure(request: DecisionRequest, offer: Offer, draft: Draft) -> str | None:
    """Count an offer or a slate against the job's limits. Gives the offer's text, if the log needs it."""
    text, positions = offer.text(), request.n or 1
    listed = offer.size if offer.indexes and request.arms else 0
    draft.logged_bytes += positions * (len(text or "") + len(to_json(request.context)) + 7 * listed)
    draft.candidates += positions * offer.size
    draft.positions += positions
    limits.check_logged_size(draft.positions, draft.logged_bytes)
    return text


def screen(request: DecisionRequest, offer: Offer, state: ExperimentState, draft: Draft) -> None:
    """New features are added to the draft. Raises `NotReadyError` if the experiment must first adapt to the request."""
    context, new, learner = request.context, draft.kinds, state.learner
    before, described = len(new), offer.described
    draft.form = state.form or draft.form or contexts.form_of(context)
    if draft.form is not None:
        contexts.check_form(context, draft.form)
    state.kinds.check_context(contexts.named(context), new)
    if described:
        check_takes_offers(learner.bandit)
        state.kinds.check_arms(described, new)
    uses: dict[Use, bool] = {"slates": request.n is not None, "offered_features": bool(described)}
    if len(new) > before:
        uses["long_vectors"] = learner.bandit.policy.offers and has_long_vector(context)
        (state.kinds | new).check_room(bool(described) or uses["long_vectors"] or learner.hashes)
    if type(context) is list and (described or learner.hashes):
        contexts.check_whole_vector(context)
    new_uses = [use for use, used in uses.items() if used and use not in state.uses]
    if new_uses or (context is not None and state.form is None):
        raise NotReadyError(Novelty(context, offer, request.n, new_uses))

"""Whatever could stop a request from being learned later, on any replica, is refused before anything is drawn."""

from polyarm.core.errors import InputError
from polyarm.features.hashed.offers import has_long_vector
from polyarm.service import limits
from polyarm.service.commits.drafts import Draft
from polyarm.service.commits.jobs import NotReadyError
from polyarm.service.messages.requests import DecisionRequest
from polyarm.service.state import contexts
from polyarm.service.state.experiment_state import ExperimentState
from polyarm.service.state.learner import check_takes_offers
from polyarm.service.state.novelty import Novelty, Use
from polyarm.service.state.offer import Offer

# A job with more is drawn outside the commit. Less would send quick jobs there, where they are screened twice.
_QUICK_CANDIDATES, _QUICK_BYTES = 2_000, 250_000


def measure(request: DecisionRequest, context: str | None, offer: Offer, draft: Draft) -> str | None:
    """Count an offer or a slate against the job's limits. Gives the offer's text, if the log needs it."""
    text, positions = offer.text(), request.n or 1
    draft.logged_bytes += positions * (len(text or "") + len(context or "") + len(offer.at(positions).listed or ""))
    draft.candidates += positions * offer.size
    draft.positions += positions
    limits.check_logged_size(draft.positions, draft.logged_bytes)
    draft.draws_ahead |= draft.candidates > _QUICK_CANDIDATES or draft.logged_bytes > _QUICK_BYTES
    return text


def screen(request: DecisionRequest, offer: Offer, state: ExperimentState, draft: Draft) -> None:
    """New features are added to the draft. Raises `NotReadyError` if the experiment must first adapt to the request."""
    context = request.context
    draft.form = form = state.form or draft.form or contexts.form_of(context)
    if form is not None:
        contexts.check_form(context, form)
    brings_more = state.kinds.check_context(contexts.named(context), draft.kinds)
    if brings_more or request.n or offer.logged or form != state.form or contexts.is_long_and_mixed(context):
        _screen_further(request, offer, state, draft, brings_more)


def _screen_further(
    request: DecisionRequest, offer: Offer, state: ExperimentState, draft: Draft, brings_more: bool
) -> None:
    context, learner, described = request.context, state.learner, offer.described
    if described:
        check_takes_offers(learner.bandit)
        brings_more |= state.kinds.check_arms(described, draft.kinds)
    uses: dict[Use, bool] = {"slates": request.n is not None, "offered_features": bool(described)}
    if brings_more:
        # Such a learner fixes a kind at first sight, so a copy of it must draw, which is too slow for a commit.
        draft.draws_ahead |= learner.hashes
        uses["long_vectors"] = learner.bandit.policy.offers and has_long_vector(context)
        hashed = bool(described) or uses["long_vectors"] or learner.hashes
        (state.kinds | draft.kinds).check_room(hashed, contexts.is_long_list(draft.form))
    if contexts.is_long_and_mixed(context) and (described or learner.hashes):
        raise InputError(
            "In this experiment, a long context with no names is one vector, of numbers only. "
            "Send named features, or {} if all of it is missing."
        )
    new_uses = [use for use, used in uses.items() if used and use not in state.uses]
    if new_uses or draft.form != state.form:
        raise NotReadyError(Novelty(context, offer, request.n, new_uses))

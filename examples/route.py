"""Route: send each prompt to the language model that answers it best for its cost. Prompts and models are made up.

In a real program `embed` is your embedding model, and `answers_well` a user's thumb or a judge's verdict.
"""

import numpy as np

import polyarm as pa

random = np.random.default_rng(0)
TOPICS = {topic: random.normal(size=384) for topic in ("chat", "code", "proofs")}
COSTS = {"small": 0.02, "coder": 0.1, "large": 0.25}
SKILLS = {
    "small": {"chat": 0.9, "code": 0.3, "proofs": 0.1},
    "coder": {"chat": 0.7, "code": 0.9, "proofs": 0.3},
    "large": {"chat": 0.95, "code": 0.85, "proofs": 0.9},
}


def embed(topic):
    return TOPICS[topic] + random.normal(size=384)


def answers_well(model, topic):
    return random.random() < SKILLS[model][topic]


router = pa.Bandit(seed=0)  # No list of arms, so a model can be added or withdrawn at any request.
models = {model: {"cost": cost} for model, cost in COSTS.items()}
for topic in random.choice(list(TOPICS), 3000):
    prompt = {"embedding": embed(topic)}
    model = router.choose(prompt, arms=models)
    router.update(model, answers_well(model, topic) - COSTS[model], prompt, features=models[model])

settled = router.greedy()
for topic in TOPICS:
    print(f"{topic}: {settled.choose({'embedding': embed(topic)}, arms=models)}")

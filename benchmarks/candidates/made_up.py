"""Made-up problems. With `more`, one more feature that the rewards depend on is passed."""

import numpy as np

from benchmarks.candidates.traffic import Traffic, clicks, logistic

SEEN = (1.0, 0.5, 0.25)


def _fixed(arms: int, steps: int) -> tuple[list[str], list[dict[str, None]]]:
    names = [f"a{arm}" for arm in range(arms)]
    return names, [dict.fromkeys(names)] * steps


def one_field(seed: int, more: bool = False, values: int = 1000, arms: int = 5, steps: int = 100_000) -> Traffic:
    """The field's value decides which arm pays 30%, not 5%. The further feature is half of that answer."""
    random = np.random.default_rng(seed)
    right, value = random.integers(arms, size=values), random.integers(values, size=steps)
    means = np.where(np.arange(arms) == right[value, None], 0.3, 0.05)
    contexts = [{"field": f"v{v}"} | ({"hint": f"h{right[v] % 2}"} if more else {}) for v in value.tolist()]
    names, offers = _fixed(arms, steps)
    return Traffic(contexts, offers, means, clicks(means, random), names, told={"keys": value})


def many_fields(seed: int, more: bool = False, fields: int = 30, arms: int = 5, steps: int = 200_000) -> Traffic:
    """Thousands of values in each field, a few of them common. Four fields move the arms apart, and all the rate."""
    random = np.random.default_rng(seed)
    sizes = random.integers(1000, 5000, size=fields + 1)
    values = np.column_stack([(random.zipf(1.3, steps) - 1) % size for size in sizes])
    scores = -5.4 + random.normal(0, 0.15, arms) + np.zeros((steps, 1))
    matter = [0, 1, 2, fields]
    for j, size in enumerate(sizes):
        scores += random.normal(0, 0.1, (size, 1))[values[:, j]]
        scores += random.normal(0, 0.5, (size, arms))[values[:, j]] if j in matter else 0.0
    shown = fields + more
    contexts = [{f"f{j}": f"v{v}" for j, v in enumerate(row[:shown])} for row in values.tolist()]
    (names, offers), means = _fixed(arms, steps), logistic(scores)
    told = {"values": values[:, [j for j in matter if j < shown]], "sizes": sizes[[j for j in matter if j < shown]]}
    return Traffic(contexts, offers, means, clicks(means, random), names, told=told)


def slates(
    seed: int, more: bool = False, arms: int = 20, steps: int = 10_000, seen: tuple[float, ...] = SEEN
) -> Traffic:
    """Rates from U(0.02, 0.3). The further feature is a noisy guess at each."""
    random = np.random.default_rng(seed)
    rates, (names, offers) = random.uniform(0.02, 0.3, arms), _fixed(arms, steps)
    means = np.tile(rates, (steps, 1))
    rewards, guesses = clicks(means, random), rates + random.normal(0, 0.1, arms)
    described = {name: {"guess": guess} for name, guess in zip(names, guesses.tolist(), strict=True)}
    return Traffic(
        [None] * steps, [described] * steps if more else offers, means, rewards, described if more else names, seen
    )


def ranked(seed: int, more: bool = False, items: int = 500, offered: int = 50, steps: int = 20_000) -> Traffic:
    """An item lives for 5,000 requests. The ranker knows, roughly, a user's taste for it, but not its quality.

    The further feature is the item's brand, which accounts for half of that quality.
    """
    random, life = np.random.default_rng(seed), 5000
    total = items + steps * items // life + 1
    brand, tastes = random.integers(20, size=total), random.normal(size=(steps, 4))
    quality = 0.42 * (random.normal(size=20)[brand] + random.normal(size=total))
    traits = random.normal(size=(total, 4))
    offer = np.array([random.choice(items, offered, replace=False) + step * items // life for step in range(steps)])
    taste = 0.3 * np.einsum("sd,skd->sk", tastes, traits[offer])
    score = taste + random.normal(0, 0.3, taste.shape)
    means = logistic(-3.0 + taste + quality[offer])
    names, brands = [f"i{item}" for item in range(total)], [{"brand": f"b{each}"} if more else {} for each in brand]
    offers = [
        {names[item]: {"score": each} | brands[item] for item, each in zip(row, scores, strict=True)}
        for row, scores in zip(offer.tolist(), score.tolist(), strict=True)
    ]
    return Traffic([None] * steps, offers, means, clicks(means, random), None, SEEN, {"score": score, "items": offer})


def prices(seed: int, more: bool = False, described: bool = True, count: int = 20, steps: int = 20_000) -> Traffic:
    """The chance of a sale is σ(a + b · income − c · price). The further feature, membership, adds to a."""
    random = np.random.default_rng(seed)
    price, income, member = np.linspace(5, 100, count), random.normal(size=steps), random.random(steps) < 0.3
    a, b, c = random.uniform(0.5, 2), random.uniform(0.7, 1.3), random.uniform(0.04, 0.08)
    chances = logistic((a + b * income + 0.5 * member)[:, None] - c * price)
    arms = {f"p{i}": {"price": each} if described else None for i, each in enumerate(price.tolist())}
    contexts = [
        {"income": x} | ({"member": m} if more else {}) for x, m in zip(income.tolist(), member.tolist(), strict=True)
    ]
    told = {"price": price, "x": np.column_stack([np.ones(steps), income, member][: 2 + more])}
    rewards = clicks(chances, random) * price
    return Traffic(contexts, [arms] * steps, chances * price, rewards, arms if described else list(arms), told=told)


def vectors(
    seed: int, more: bool = False, item: int = 32, user: int = 32, offered: int = 100, steps: int = 10_000
) -> Traffic:
    """Embeddings of 1,000 items and of the users, each a noisy image of eight traits. A click depends on their product.

    Embeddings of one length share their space. The further feature is the item's quality.
    """
    random, rank = np.random.default_rng(seed), 8
    traits, tastes, quality = (
        random.normal(size=(1000, rank)),
        random.normal(size=(steps, rank)),
        random.normal(size=1000),
    )
    images = {size: random.normal(size=(rank, size)) / np.sqrt(rank * size) for size in {item, user}}
    items, users = (
        each @ images[size] + random.normal(0, 0.2 / np.sqrt(size), (len(each), size))
        for each, size in ((traits, item), (tastes, user))
    )
    offer = np.array([random.choice(1000, offered, replace=False) for _ in range(steps)])
    taste = np.einsum("sd,skd->sk", tastes, traits[offer]) / np.sqrt(rank)
    means = logistic(-2.5 + 0.8 * taste + 0.3 * quality[offer])
    names = [f"i{i}" for i in range(1000)]
    features = [{"vector": items[i]} | ({"quality": float(quality[i])} if more else {}) for i in range(1000)]
    offers = [{names[i]: features[i] for i in row} for row in offer.tolist()]
    told = {"tastes": tastes, "traits": traits, "items": offer}
    return Traffic([{"vector": each} for each in users], offers, means, clicks(means, random), told=told)

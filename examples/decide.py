"""Decide: choose a page for each visitor, learn from the clicks, and see what was learned. The visitors are made up."""

import random

import polyarm as pa

luck = random.Random(0)
visitors = [{"device": luck.choice(["phone", "laptop"]), "age": luck.randint(18, 70)} for _ in range(3000)]


def clicks(visitor, page):
    rate = 0.3 if page == "text" else 0.6 if visitor["device"] == "phone" else 0.1
    return luck.random() < rate


bandit = pa.Bandit(["text", "video"], seed=0)
for visitor in visitors:
    page = bandit.choose(visitor)
    bandit.update(page, clicks(visitor, page), visitor)
print(pa.explain(bandit, visitors))

bandit.save("pages.polyarm")
tomorrow = pa.Bandit.load("pages.polyarm")
print("For a phone:", tomorrow.greedy().choose({"device": "phone", "age": 30}))

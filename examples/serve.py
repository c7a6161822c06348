"""Serve: run a durable experiment until it has a winner. The visitors are made up.

It needs the serve extra. Afterwards, `polyarm serve --store shop.db` shows the experiment on a dashboard.
"""

import random

import polyarm as pa

rates = {"plain": 0.1, "bold": 0.3}

# A server's address or a PostgreSQL URL in place of the file gives the same object.
with pa.connect("shop.db") as store:
    if "headline" not in store.experiments():
        store.create("headline", arms=list(rates), wait="1h")
    headline = store.experiment("headline")

    # This verdict stays valid however often it is read.
    while (report := headline.report()).verdict == "running":
        decisions = headline.decide_many(100)
        clicks = [float(random.random() < rates[decision.arm]) for decision in decisions]
        headline.reward_many([decision.id for decision in decisions], clicks)

    print(report.table)
    print("Winner:", report.winner)
    headline.export("headline.csv")

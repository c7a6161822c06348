"""Evaluate: would another policy have done better on logged traffic? The log is made up."""

from pathlib import Path

import polyarm as pa

report = pa.evaluate(
    Path(__file__).with_name("log.csv"),
    {"always video": pa.Always("video"), "by device and age": pa.Greedy(pa.Linear())},
    arm="variant",
    reward="click",
    propensity="p",
    context=["device", "age"],
    seed=0,
)
print(report.summary().select("policy", "value", "lift", "lift_low", "lift_high", "verdict"))
print(report.conclusion)
if report.best is not None:
    report.best.save("best.polyarm")

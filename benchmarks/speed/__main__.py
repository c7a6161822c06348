"""python -m benchmarks.speed [--quick] [part ...]"""

import argparse
import importlib

PARTS = ("simulation", "online", "offers", "batches", "processes", "insides", "cluster")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time polyarm beside its peers.")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"any of {', '.join(PARTS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="the headline rows only")
    arguments = parser.parse_args()
    for part in arguments.parts or PARTS:
        module = importlib.import_module(f"benchmarks.speed.{part}")
        for table in ("headline",) if arguments.quick else ("headline", "the_rest"):
            getattr(module, table, lambda: None)()

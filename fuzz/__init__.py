"""Coverage-guided fuzzing of the parsers: `python -m fuzz.policy_text`, `fuzz.saved_bandits` and `fuzz.requests`.

Each runs for two minutes, and takes libFuzzer's flags, such as -max_total_time=3600. A finding is any error but a
`PolyarmError`, or an input that takes 10 seconds or a gigabyte. It is written to the working folder, and giving that
file as an argument runs it again. Keep each as an ordinary test.
"""

import os

# As plain Python, the algorithms are measured too, and an index out of bounds is an error.
os.environ["NUMBA_DISABLE_JIT"] = "1"

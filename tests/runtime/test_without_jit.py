"""The kernels as plain Python, which a debugger can step through."""

import ast
import os
import subprocess
import sys

from helpers import write_arpa
from pytest import approx

PROGRAM = """
import numpy as np
from ctcdecode_cli import BeamDecoder, Vocabulary

vocabulary, results = Vocabulary(["_", "|", "a", "b", "我", "我们"], 0), []
rows = np.random.default_rng(0).dirichlet([0.5] * 6, 25)
for options in {}, {"lm": "lm"}, {"lm": "lm", "lexicon": ["a", "ab", "我", "们"]}:
    decoder = BeamDecoder(vocabulary, 4, hotwords=["a ab"] if options else [], **options)
    for [best] in decoder.decode(rows), *decoder.decode_batch([rows[:9], rows[9:]], threads=1):
        results.append((best.text, [word.start for word in best.words], best.score))
"""


def test_the_search_gives_the_same_results_with_numba_switched_off():
    unigrams = {"<s>": (-99, -0.3), "</s>": -1, "a": (-0.7, -0.2), "ab": -1, "我": -1.2, "们": -1.5}
    write_arpa("lm", unigrams, {"<s> a": -0.2, "a 我": -0.3})
    command = sys.executable, "-W", "error::RuntimeWarning", "-c", PROGRAM + "print(ascii(results))"
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1", "CTCDECODE_CACHE": "empty"}
    interpreted = ast.literal_eval(subprocess.check_output(command, env=environment, text=True))
    exec(PROGRAM, compiled := {})
    assert [(*r[:2], approx(r[2], abs=1e-4)) for r in interpreted] == compiled["results"]

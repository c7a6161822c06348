import itertools

import numpy as np

import polyarm as pa
from polyarm.core.jit.blas import add_product
from polyarm.core.jit.memory import Memory


class Multiplier(pa.State):
    def run(self, target, left, right, rows, inner, columns, flip_left, flip_right):
        first = left[:inner, :rows].T if flip_left else left[:rows, :inner]
        second = right[:columns, :inner].T if flip_right else right[:inner, :columns]
        add_product(target[:rows, :columns], 0.5, -2.0, first, second)


def test_blocks_of_any_shape_and_orientation_multiply_as_in_numpy(rng):
    table = np.zeros((2, 2))
    run = Memory(Multiplier()).method("run", table, table, table, 0, 0, 0, False, False)
    for rows, inner, columns, spare, *flips in itertools.product([1, 3], [1, 4], [1, 5], [0, 2], *[[False, True]] * 2):
        first, second = rng.normal(size=(rows, inner)), rng.normal(size=(inner, columns))
        left, right = (
            np.ascontiguousarray(np.pad(each.T if flip else each, (0, spare)))
            for each, flip in zip((first, second), flips, strict=True)
        )
        target = np.ones((rows + spare, columns + spare))
        run(target, left, right, rows, inner, columns, *flips)
        np.testing.assert_allclose(target, np.pad(0.5 - 2 * first @ second, (0, spare), constant_values=1))

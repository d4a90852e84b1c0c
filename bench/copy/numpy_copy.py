"""usage: numpy_copy.py FLOATS CALLS. Prints NumPy's best seconds to copy and free an array."""

import sys
import timeit

import numpy as np

if __name__ == "__main__":
    values = np.ones(int(sys.argv[1]), dtype=np.float32)
    print(min(timeit.repeat(values.copy, number=1, repeat=int(sys.argv[2]))))

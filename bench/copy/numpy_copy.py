"""Print the best time, in seconds, that NumPy takes to copy and free an array of N floats."""

import sys
import timeit

import numpy as np

if __name__ == "__main__":
    values = np.ones(int(sys.argv[1]), dtype=np.float32)
    print(min(timeit.repeat(values.copy, number=1, repeat=5)))

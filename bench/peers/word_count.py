"""Counts words through RDDs.

Usage: word_count.py FOLDER [LINES]
With LINES, it writes that many lines of ten words into a new FOLDER.
"""

import itertools
import operator
import pathlib
import random
import string
import sys


def generate(folder: pathlib.Path, lines: int) -> None:
    rng = random.Random(1)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(2, 9))) for _ in range(50_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    folder.mkdir()
    with open(folder / "lines.txt", "w") as file:
        file.writelines(" ".join(rng.choices(words, cum_weights=zipf, k=10)) + "\n" for _ in range(lines))


def count(folder: str) -> None:
    from pyspark.sql import SparkSession

    lines = SparkSession.builder.getOrCreate().sparkContext.textFile(folder)
    counts = lines.flatMap(str.split).map(lambda word: (word, 1)).reduceByKey(operator.add).collect()
    print(len(counts), "different words of", sum(n for _, n in counts), file=sys.stderr)


if __name__ == "__main__":
    if len(sys.argv) > 2:
        generate(pathlib.Path(sys.argv[1]), int(sys.argv[2]))
    else:
        count(sys.argv[1])

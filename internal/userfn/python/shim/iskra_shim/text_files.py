"""RDDs of the lines of text files, which the engine reads and writes."""

import functools
import gzip
import itertools
import math
import os
import re
import urllib.parse
from typing import Any

from pyspark.sql import Window
from pyspark.sql import functions as F

from . import lineage
from .context import START
from .held import fetch, hinted
from .support import refuse

# Hadoop's block size for local files.
MAX_SPLIT_BYTES = 32 << 20
UNSPLITTABLE = ".gz", ".zst", ".snappy", ".lz4", ".deflate"


def paths_in(text: str) -> list[str]:
    """Commas part the paths, except in a glob's braces."""
    return re.split(r",(?![^{]*})", os.fspath(text))


class Lines(lineage.Rows):
    """As on Spark, each partition is a range of bytes of one file."""

    def __init__(self, session: Any, path: str, least: int) -> None:
        lineage.Node.__init__(self, session)
        self.path, self.least, self.plain, self.serializer = path, least, True, session._sc.serializer

    @functools.cached_property
    def frame(self) -> Any:  # type: ignore[override]
        return self.session.read.text(paths_in(self.path)).select("value")

    @functools.cached_property
    def splits(self) -> tuple[int, dict[str, int]]:
        """Returns the bytes in a partition, and how many partitions each file has."""
        listed = fetch(hinted(self.frame._plan, "iskra.files"), self.session.client)[0].to_pydict()
        sizes = {path: size for path, size in zip(listed["path"], listed["size"], strict=True) if size}
        size = max(1, min(sum(sizes.values()) // self.least, MAX_SPLIT_BYTES))
        # The last one may be a tenth larger.
        return size, {p: 1 if p.endswith(UNSPLITTABLE) else max(1, math.ceil(n / size - 0.1)) for p, n in sizes.items()}

    count = property(lambda self: sum(self.splits[1].values()))  # type: ignore[assignment]

    @functools.cached_property
    def numbered(self) -> Any:
        size, counts = self.splits
        lines = self.frame.select("value", F.input_file_name().alias("path"))
        files = [(path, end - n, n) for (path, n), end in zip(counts.items(), itertools.accumulate(counts.values()), strict=True)]
        lines = lines.join(self.session.createDataFrame(files, "path string, first int, splits int"), "path")
        split = F.lit(0)
        if max(counts.values()) > 1:
            before = Window.partitionBy("first").orderBy(F.lit(0)).rowsBetween(Window.unboundedPreceding, -1)
            offset = F.coalesce(F.sum(F.octet_length("value") + 1).over(before), F.lit(0))
            split = F.least(F.call_function("div", F.greatest(offset - 1, F.lit(0)), F.lit(size)), F.col("splits") - 1)
        return lines.select((F.col("first") + split).cast("int").alias("part"), "value")


def whole(session: Any, path: str) -> Any:
    texts = session.read.text(paths_in(path), wholetext=True)
    name = F.url_decode(F.replace(F.input_file_name(), F.lit("+"), F.lit("%2B")))
    return texts.select(F.regexp_replace(name, "^file://", "file:"), "value")


def save(lines: Any, path: str, codec: str | None, partitions: int) -> None:
    if codec and not codec.endswith(".GzipCodec"):
        refuse(f"the codec {codec}", "saveAsTextFile takes only GzipCodec")
    lines.write.text(path, compression="gzip" if codec else None)
    url = urllib.parse.urlsplit(path)
    if url.scheme not in ("", "file"):
        return
    # Programs open these files by Hadoop's names, which an empty partition has too.
    folder, ending = os.path.join(START["folder"], url.path if url.scheme else path), ".gz" if codec else ""
    written = {"-".join(name.split("-")[:2]): name for name in os.listdir(folder) if name.startswith("part-")}
    for name in {*written, *(f"part-{n:05}" for n in range(partitions))}:
        target = os.path.join(folder, name + ending)
        if name in written:
            os.rename(os.path.join(folder, written[name]), target)
        else:
            (gzip.open if codec else open)(target, "wb").close()

"""The work of bench/lake with deltalake: `generate DIR` makes the table of many files, and `time DIR SCRATCH` times."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder

SCAN = """SELECT sum(customer + amount + length(status) + date_part('day', day) + length(note))
    + count(DISTINCT status) + max(id) FROM t"""


def generate(table: Path) -> None:
    """Makes 1,000 partitions of 100 files, and a checkpoint. The files of a partition are links to one."""
    DeltaTable.create(table, pa.schema([("id", pa.int64()), ("v", pa.int64()), ("k", pa.int32())]), partition_by="k")
    stats = {"numRecords": 10, "minValues": {"id": 0, "v": 0}, "maxValues": {"id": 9, "v": 999}, "nullCount": {"id": 0, "v": 0}}
    with open(table / "_delta_log" / f"{1:020}.json", "w") as log:
        for k in range(1000):
            (table / f"k={k}").mkdir()
            paths = [f"k={k}/part-{n:05}-{os.urandom(16).hex()}.snappy.parquet" for n in range(100)]
            pq.write_table(pa.table({"id": range(10), "v": [k] * 10}), table / paths[0])
            for path in paths:
                if path != paths[0]:
                    os.link(table / paths[0], table / path)
                add = {"path": path, "partitionValues": {"k": str(k)}, "size": (table / path).stat().st_size,
                       "modificationTime": 0, "dataChange": True, "stats": json.dumps(stats)}
                print(json.dumps({"add": add}), file=log)
    DeltaTable(table).create_checkpoint()


def query(table: Path, sql: str) -> float:
    return float(pa.table(QueryBuilder().register("t", DeltaTable(table)).execute(sql).read_all())[0][0].as_py())


def measure(row: str, work: Callable[[], float], answer: Callable[[], float] | None = None) -> None:
    start = time.perf_counter()
    result = work()
    seconds = time.perf_counter() - start
    print(f"deltalake {row} {seconds} ={answer() if answer else result}")


def time_all(data: Path, merged: Path) -> None:
    def merge() -> float:
        updates = pq.read_table(data / "updates")
        builder = DeltaTable(merged).merge(updates, "t.id = s.id", source_alias="s", target_alias="t")
        return float(builder.when_matched_update_all().when_not_matched_insert_all().execute()["num_source_rows"])

    # Its quickest way to every value is to read them into Arrow, so the sum is left out of the time.
    measure("scan", lambda: DeltaTable(data / "orders").to_pyarrow_table().num_rows, lambda: query(data / "orders", SCAN))
    # It has no turn on the table with vectors: in files this large, its queries leave out the wrong rows.
    measure("one partition", lambda: query(data / "many", "SELECT sum(v) FROM t WHERE k = 7"))
    shutil.copytree(data / "orders", merged)
    measure("merge", merge, lambda: query(merged, SCAN))
    shutil.rmtree(merged)


if sys.argv[1] == "generate":
    generate(Path(sys.argv[2]) / "many")
else:
    time_all(Path(sys.argv[2]), Path(sys.argv[3]) / "merged")

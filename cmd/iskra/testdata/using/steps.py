from collections.abc import Iterable
from typing import Any

import pandas as pd
import pyarrow as pa


# schema: *, share:double
def share(df: pd.DataFrame, scale: float = 1) -> pd.DataFrame:
    print("this stays out of the results")
    return df.assign(share=df.v / df.v.sum() * scale)


def running(rows: Iterable[dict[str, Any]]) -> Iterable[dict[str, Any]]:
    total = {"total": 0}
    for row in rows:
        total["total"] += row["v"]
        yield total


def sizes(left: pa.Table, right: list[list[Any]]) -> list[list[int]]:
    return [[len(left), len(right)]]


def halve(df):
    return df.assign(v=df.v / 2)

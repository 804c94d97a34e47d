"""Those jobs of bench/wide that Polars can state with the same answer.

Usage: wide_polars.py DIR
DIR holds what `wide generate` writes. The lines that it prints are those of `wide jobs`.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl
from polars import col

Job = Callable[[], Any]


def total(rows: pl.LazyFrame, value: pl.Expr) -> Any:
    return rows.select(value.cast(pl.Float64).sum()).collect().item()


def length(text: pl.Expr) -> pl.Expr:
    return text.str.len_chars()


def by_row(events: pl.LazyFrame) -> dict[str, Job]:
    email, note, amount, qty, ts, day = map(col, ["email", "note", "amount", "qty", "ts", "day"])
    values = {
        "upper and lower": length(col("name").str.to_uppercase()) + length(email.str.to_lowercase()),
        "substring": email.str.slice(4, 3) == "123",
        "concat_ws": length(pl.concat_str("country", "kind", "email", separator="|", ignore_nulls=True)),
        "replace": length(note.str.replace_all("parcel", "package", literal=True)),
        "split_part": email.str.split("@").list.get(1, null_on_oob=True) == "example.com",
        "split and size": note.str.split(" ").list.len(),
        "base64": length(email.str.encode("base64")),
        "like": note.str.contains("late.*box"),
        "ilike": note.str.contains("(?i)great"),
        "rlike": email.str.contains("^user[0-9]{6}@[a-z.]+[.](com|org)$"),
        "regexp_extract": length(col("url").str.extract("/item/([0-9]+)")),
        "regexp_extract_all": note.str.extract_all("[a-z]+").list.len(),
        "to_timestamp with a pattern": col("ts_text").str.to_datetime("%d/%m/%Y %H:%M:%S").dt.second(),
        "date_format": ts.dt.strftime("%Y-%m-%d %H:%M") < "2023-07",
        "parts of a date": day.dt.year() + day.dt.month() + day.dt.day() + day.dt.week() + ts.dt.hour(),
        "time zones": ts.dt.replace_time_zone("UTC").dt.convert_time_zone("America/New_York").dt.hour(),
        "arithmetic": amount * qty + col("shop") / 2 - col("id") % 7,
        "logarithms and roots": (amount.abs() + 1).log() + qty.sqrt() + qty.pow(1.5),
        "floor and ceil": amount.floor() + (amount / 7).ceil(),
        "bits": col("id").bitwise_count_ones() + (col("user_id") & 255),
        "array_contains": col("tags").list.contains("refund"),
        "aggregate an array": col("scores").list.sum(),
        "rank": qty.rank("dense").over("shop"),
        "lag": (qty - qty.shift().over("user_id", order_by="id")).abs(),
        "running total": qty.cum_sum().over("user_id", order_by="id"),
        "share of a group": qty / qty.sum().over("shop"),
        "above the group's mean": qty > qty.mean().over("user_id"),
    }
    return {name: summing(events, value) for name, value in values.items()}


def summing(rows: pl.LazyFrame, value: pl.Expr) -> Job:
    return lambda: total(rows, value)


def by_group(events: pl.LazyFrame, users: pl.LazyFrame, shops: pl.LazyFrame) -> dict[str, Job]:
    amount, qty = col("amount"), col("qty")

    def each(keys: str, value: pl.Expr, rows: pl.LazyFrame = events) -> pl.LazyFrame:
        return rows.group_by(keys.split()).agg(value.alias("v"))

    def greatest(rows: pl.LazyFrame) -> Job:
        return lambda: rows.select(col("v").max()).collect().item()

    def added(rows: pl.LazyFrame) -> Job:
        return summing(rows, col("v"))

    return {
        "many groups": added(each("user_id", pl.when(amount.count() > 0).then(amount.sum()) + qty.max())),
        "string groups": greatest(each("email", pl.len())),
        "count distinct": added(each("country", col("user_id").n_unique() + col("day").n_unique())),
        "median and stddev": added(each("shop", amount.median() + amount.std())),
        "corr": added(each("country", pl.corr(amount, qty))),
        "max_by": added(each("user_id", qty.max_by("id"))),
        "collect_list": greatest(each("user_id", qty).select(col("v").list.len())),
        "collect_set": added(each("user_id", col("kind").unique()).select(col("v").list.len())),
        "distinct rows": lambda: events.select("user_id", "kind", "country").unique().select(pl.len()).collect().item(),
        "top two for each key": added(each("shop", qty.top_k_by("id", 2).sum())),
        "join to a small table": greatest(each("region", amount.sum(), events.join(shops, on="shop"))),
        "join to a large table": greatest(each("city plan", qty.sum(), events.join(users, on="user_id", how="left"))),
    }


def on_files(folder: Path, out: Path) -> dict[str, Job]:
    bought, value, flat = col("kind") == "buy", col("amount") + col("qty"), pl.scan_parquet(folder / "flat.parquet")
    return {
        "read CSV": lambda: total(
            pl.scan_csv(folder / "flat.csv", try_parse_dates=True).filter(bought & (col("day") > date(2023, 3, 1))), value),
        "read gzipped CSV": lambda: total(pl.scan_csv(folder / "flat.csv.gz").filter(bought), value),
        "read JSON": lambda: total(pl.scan_ndjson(folder / "flat.json").filter(bought), value),
        "read Parquet": lambda: total(flat.filter(bought), value + length(col("note"))),
        "write CSV": lambda: flat.sink_csv(out / "rows.csv"),
        "write JSON": lambda: flat.sink_ndjson(out / "rows.json"),
        "write Parquet": lambda: flat.sink_parquet(out / "rows.parquet", compression="snappy"),
    }


def main(folder: Path) -> None:
    events, users, shops = (pl.scan_parquet(folder / f"{name}.parquet") for name in ("events", "users", "shops"))
    with tempfile.TemporaryDirectory() as out:
        for name, job in (by_row(events) | by_group(events, users, shops) | on_files(folder, Path(out))).items():
            start = time.perf_counter()
            answer = job()
            print("polars", name, f"{time.perf_counter() - start:.5f}" + ("" if answer is None else f" ={answer}"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

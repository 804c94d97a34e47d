"""Changes or reads a table with deltalake or pyiceberg. Each line of input is a turn of turns_test.go, and gets an answer."""

import datetime
import decimal
import json
import os
import sys

import pyarrow as pa

FORMAT, NAME = sys.argv[1:]
EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
MICROSECOND = datetime.timedelta(microseconds=1)
SCHEMA = pa.schema([
    ("id", pa.int64()), ("k", pa.string()), ("v", pa.int64()), ("day", pa.date32()), ("price", pa.decimal128(12, 2)),
    ("at", pa.timestamp("us", "UTC")), ("more", pa.struct([("tags", pa.list_(pa.string()))])),
])


def derived(row):
    n = row["id"]
    return row | {
        "day": datetime.date(1969, 12, 1) + datetime.timedelta(n % 90), "price": decimal.Decimal(n).scaleb(-2),
        "at": EPOCH + n * 1000001 * MICROSECOND, "more": {"tags": [str(n), None]},
    }


def described(row):
    values = row["id"], row["k"] or "null", row["v"], row["day"], row["price"], (row["at"] - EPOCH) // MICROSECOND
    return ", ".join(map(str, values + (row["more"]["tags"][0],)))


def delta(action, rows, where, version):
    from deltalake import DeltaTable, QueryBuilder, write_deltalake

    table = DeltaTable(NAME, version=int(version) if version else None)
    match action:
        case "read":
            return pa.table(QueryBuilder().register("t", table).execute(f"SELECT * FROM t WHERE {where}").read_all())
        case "append" | "overwrite":
            write_deltalake(table, rows, mode=action)
        case "replace":
            write_deltalake(table, rows, mode="overwrite", predicate=where)
        case "delete":
            table.delete(where)
        case "update":
            table.update({"v": "v + 1"}, predicate=where)
        case "merge":
            merge = table.merge(rows, "t.id = s.id", source_alias="s", target_alias="t")
            merge.when_matched_update_all().when_not_matched_insert_all().execute()
        case "compact":
            table.optimize.compact()
        case "checkpoint":
            table.create_checkpoint()


def iceberg(action, rows, where, version):
    from pyiceberg.catalog.rest import RestCatalog

    catalog = RestCatalog("lake", uri=os.environ["ISKRA_TEST_ICEBERG"], prefix="iskra-tables", **{
        "rest.sigv4-enabled": "true", "rest.signing-name": "s3tables", "rest.signing-region": "us-east-1",
        "s3.endpoint": os.environ["ISKRA_TEST_S3"], "s3.region": "us-east-1",
    })
    table = catalog.load_table(NAME.removeprefix("lake."))
    match action:
        case "read":
            return table.scan(where, snapshot_id=int(version)).to_arrow()
        case "append":
            table.append(rows)
        case "overwrite":
            table.overwrite(rows)
        case "replace":
            table.overwrite(rows, where)
        case "delete":
            table.delete(where)
        case "merge":
            # Its upsert cannot compare structs.
            table.overwrite(rows, f"id IN ({', '.join(map(str, rows['id'].to_pylist()))})")
        case "repartition":
            with table.update_spec() as spec:
                if table.spec().fields:
                    spec.remove_field("k")
                else:
                    spec.add_identity("k")


for line in sys.stdin:
    turn = json.loads(line)
    where = f"k = '{turn['k']}'" if turn["k"] else f"id >= {turn['low']} AND id <= {turn['high']}"
    rows = pa.Table.from_pylist([derived(row) for row in turn["rows"] or []], SCHEMA)
    read = {"delta": delta, "iceberg": iceberg}[FORMAT](turn["action"], rows, where, turn["version"])
    print(json.dumps([] if read is None else [described(row) for row in read.to_pylist()]), flush=True)

"""Prints the named columns of the Parquet files in a folder, read together by name, as a line for each row.

Usage: read.py pyarrow|polars FOLDER COLUMN...
"""
import datetime
import glob
import json
import os
import sys


def with_pyarrow(files):
    import pyarrow
    import pyarrow.parquet as pq

    schema = pyarrow.unify_schemas([pq.read_schema(file) for file in files])
    return pq.read_table(files, schema=schema).to_pylist()


def with_polars(files):
    import polars

    schema = {name: kind for file in files for name, kind in polars.read_parquet_schema(file).items()}
    return polars.scan_parquet(files, schema=schema, missing_columns="insert").collect().to_dicts()


def text(value):
    match value:
        case None:
            return "NULL"
        case list():
            return "[" + ", ".join(map(text, value)) + "]"
        case bool():
            return json.dumps(value)
        case bytes():  # how Polars gives JSON
            return value.decode()
        case datetime.datetime():
            return str(value).replace("+00:00", "+00")
    return str(value)


reader, folder, *columns = sys.argv[1:]
os.chdir(folder)
rows = {"pyarrow": with_pyarrow, "polars": with_polars}[reader](sorted(glob.glob("*.parquet")))
for row in sorted(rows, key=lambda row: row["n"]):
    print("|".join(text(row[column]) for column in columns))

"""Reads an Iceberg table with PyIceberg and with Polars, and prints what each finds, as JSON.

Usage: iceberg_rows.py LOCATION DAY COLUMN[,COLUMN...] [PROPERTY=VALUE...]
"""
import datetime
import json
import sys

import polars
from pyiceberg.table import StaticTable

location, day, columns, *options = sys.argv[1:]
properties = dict(option.split("=", 1) for option in options)
table = StaticTable.from_metadata(location, properties)
start = datetime.datetime.fromisoformat(day).replace(tzinfo=datetime.UTC)
end = start + datetime.timedelta(days=1)
one_day = table.scan(row_filter=f"_time >= '{start.isoformat()}' and _time < '{end.isoformat()}'")


def describe(rows, rows_of_day):
    return {
        "Rows": rows.height,
        "IDs": rows["_id"].n_unique(),
        "RowsOfDay": rows_of_day,
        "Values": {name: rows[name].drop_nulls().n_unique() for name in columns.split(",")},
    }


native = polars.scan_iceberg(table, reader_override="native", storage_options=properties or None)
json.dump(
    {
        "PyIceberg": describe(polars.from_arrow(table.scan().to_arrow()), one_day.to_arrow().num_rows),
        "Polars": describe(native.collect(), native.filter(polars.col("_time").is_between(start, end, "left")).collect().height),
        "RowsInFilesOfDay": sum(task.file.record_count for task in one_day.plan_files()),
        "Files": [task.file.file_path for task in table.scan().plan_files()],
        "Operations": [snapshot.summary.operation.value for snapshot in table.snapshots()],
    },
    sys.stdout,
)

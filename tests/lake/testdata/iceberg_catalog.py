"""Uses a table in a REST catalog with PyIceberg.

Usage: iceberg_catalog.py TABLE PROPERTIES_AS_JSON create | append N | forget | read
"""
import json
import sys

import pyarrow
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import IntegerType, ListType, NestedField, StringType, StructType

name, properties, action, *arguments = sys.argv[1:]
catalog = RestCatalog("test", **json.loads(properties))

if action == "create":
    catalog.create_namespace(name.rpartition(".")[0])
    schema = Schema(
        NestedField(1, "n", IntegerType(), required=True),
        NestedField(2, "shop", StringType()),
        NestedField(3, "tags", ListType(5, StringType(), element_required=False)),
        NestedField(4, "address", StructType(NestedField(6, "city", StringType()))),
    )
    by_shop = PartitionSpec(PartitionField(2, 1000, IdentityTransform(), "shop"))
    catalog.create_table(name, schema, partition_spec=by_shop, properties={"owner": "analytics"})
elif action == "append":
    table = catalog.load_table(name)
    row = {"n": int(arguments[0]), "shop": "theirs", "address": {"city": "Oslo"}}
    table.append(pyarrow.Table.from_pylist([row], table.schema().as_arrow()))
elif action == "forget":
    with catalog.load_table(name).transaction() as change:
        change.set_properties({"history.expire.max-snapshot-age-ms": "0"})
else:
    table = catalog.load_table(name)
    rows = table.scan().to_arrow().sort_by("n")
    found = {
        "Numbers": rows["n"].to_pylist(),
        "Columns": rows.column_names,
        "Properties": table.properties,
        "Partitions": [field.name for field in table.spec().fields],
    }
    if "shop" in rows.column_names:
        north = table.scan(row_filter="shop == 'north'")
        found["North"] = json.dumps(north.to_arrow().sort_by("n").to_pylist())
        found["RowsInFilesOfNorth"] = sum(task.file.record_count for task in north.plan_files())
    json.dump(found, sys.stdout)

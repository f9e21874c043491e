"""Writes the same rows to a folder in many ways, with the JSON that is expected of them."""
import base64, datetime, decimal, json, random, sys, uuid
import polars, pyarrow as pa, pyarrow.parquet as pq

folder, rng = sys.argv[1], random.Random(1)


def maybe(value):
    return None if rng.random() < 0.2 else value


def some(make):
    return maybe([make() for _ in range(rng.randrange(4))])


def text():
    return "prefix" + "".join(rng.choices('ab"\\\n<é😀', k=rng.randrange(6)))


def expect(name, rows):
    with open(f"{folder}/{name}.jsonl", "w", encoding="utf-8") as file:
        for row in rows:
            print(json.dumps(row, ensure_ascii=False, separators=(",", ":")), file=file)


schema = pa.schema([
    pa.field("id", pa.int64(), nullable=False), ("small", pa.int32()), ("real", pa.float64()), ("flag", pa.bool_()),
    ("text", pa.string()), ("nothing", pa.string()), ("grid", pa.list_(pa.list_(pa.int64()))),
    ("items", pa.list_(pa.struct([("name", pa.string()), ("tags", pa.list_(pa.string()))]))),
])
rows = [{
    "id": rng.getrandbits(64) - 2**63, "small": maybe(rng.getrandbits(32) - 2**31), "real": maybe(n + 0.5), "flag": maybe(n % 3 == 0),
    "text": maybe(text()), "nothing": None, "grid": some(lambda: some(lambda: maybe(n))),
    "items": some(lambda: maybe({"name": maybe(text()), "tags": some(text)})),
} for n in range(2000)]
table = pa.Table.from_pylist(rows, schema)
expect("nested", rows)
for version in "1.0", "2.0":
    def write(name, **options):
        pq.write_table(table, f"{folder}/nested-{name}-{version}.parquet", data_page_version=version,
                       row_group_size=900, data_page_size=1000, write_batch_size=300, **options)
    for codec in "none", "snappy", "gzip", "brotli", "zstd", "lz4":
        write(codec, compression=codec, write_page_checksum=True)
    write("fallback", dictionary_pagesize_limit=100, use_compliant_nested_type=False)
    write("delta", use_dictionary=False, column_encoding={"id": "DELTA_BINARY_PACKED", "small": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY", "nothing": "DELTA_BYTE_ARRAY", "flag": "RLE"})
    write("split", use_dictionary=False, column_encoding={"id": "BYTE_STREAM_SPLIT", "real": "BYTE_STREAM_SPLIT", "text": "DELTA_LENGTH_BYTE_ARRAY"})
polars.from_arrow(table).write_parquet(f"{folder}/nested-polars.parquet")

types = {
    "half": (pa.array([-1.5], pa.float32()).cast(pa.float16()), -1.5),
    "nanos": (pa.array([-1], pa.timestamp("ns", "Asia/Tokyo")), "1969-12-31T23:59:59.999999999Z"),
    "clock": (pa.array([1500], pa.time32("ms")), "00:00:01.5"),
    "day": (pa.array([datetime.date(1, 1, 1)]), "0001-01-01"),
    "huge": (pa.array([decimal.Decimal(-10**70)], pa.decimal256(76, 0)), -10**70),
    "unsigned": (pa.array([2**32 - 1], pa.uint32()), 2**32 - 1),
    "uuid": (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), str(uuid.UUID(int=1))),
    "fixed": (pa.array([b"\xff\0"], pa.binary(2)), base64.b64encode(b"\xff\0").decode()),
    "null": (pa.nulls(1), None),
    "map": (pa.array([[(1, ["a"]), (2, None)]], pa.map_(pa.int8(), pa.list_(pa.string()))), {"1": ["a"], "2": None}),
}
pq.write_table(pa.table({name: pair[0] for name, pair in types.items()}), f"{folder}/types-all.parquet")
expect("types", [{name: pair[1] for name, pair in types.items()}])

pq.write_table(pa.table({"at": pa.array([10**18 + 1], pa.timestamp("ns"))}), f"{folder}/int96-spark.parquet", use_deprecated_int96_timestamps=True, flavor="spark")
expect("int96", [{"at": "2001-09-09T01:46:40.000000001Z"}])
pq.write_table(table.slice(0, 0), f"{folder}/empty-table.parquet")
expect("empty", [])

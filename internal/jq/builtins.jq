# gojq compiles its own definitions of these where no guard can be added.
# These equivalents get the same guards as a user's expression.

def map(f): [.[] | f];
def map_values(f): .[] |= f;
def add(f): [f] | add;
def any(f): any(.[]; f);
def all(f): all(.[]; f);
def any: any(.[]; .);
def all: all(.[]; .);
def first: .[0];
def last: .[-1];
def nth($index): .[$index];
def recurse: recurse(.[]?);
def to_entries: . as $in | keys | map({key: ., value: $in[.]});
def with_entries(f): [to_entries[] | f] | from_entries;
def walk(f): def step: (if type == "object" then .[] |= step elif type == "array" then [.[] | step] end) | f; step;
def pick(f): . as $in | reduce path(f) as $path (null; setpath($path; $in | getpath($path)));
def combinations: if length > 0 then .[0][] as $head | .[1:] | combinations | [$head] + . else [] end;
def combinations(n): . as $in | [range(n) | $in] | combinations;
def IN(candidates): . as $in | any(candidates; . == $in);
def IN(source; candidates): any(source == candidates; .);
def INDEX(rows; key): [rows | {(key | tostring): .}] | add // {};
def INDEX(key): INDEX(.[]; key);
def JOIN($table; rows; key): rows | [., $table[key]];
def JOIN($table; rows; key; f): JOIN($table; rows; key) | f;
def JOIN($table; key): [JOIN($table; .[]; key)];
def sort_by(f): _sort_by(map([f]));
def group_by(f): _group_by(map([f]));
def unique_by(f): _unique_by(map([f]));
def min_by(f): _min_by(map([f]));
def max_by(f): _max_by(map([f]));
def fromstream(events):
  foreach events as $event ({};
    (if .done then null else .value end) as $value |
    if ($event | length) == 2 then {value: ($value | setpath($event[0]; $event[1])), done: ($event[0] == [])}
    else {$value, done: (($event[0] | length) == 1)}
    end;
    select(.done).value);

# gojq's own strptime guesses at what it cannot read.
def strptime($format): _strptime($format);
def fromdateiso8601: strptime("%Y-%m-%dT%H:%M:%S%z") | mktime;
def fromdate: fromdateiso8601;

.

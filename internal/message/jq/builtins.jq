# gojq compiles its own definitions of these where no guard can be added.
# These equivalents get the same guards as a user's expression.

def map(f): [.[] | f];
def map_values(f): .[] |= f;
def add(f): [f] | add;
def any(f): any(.[]; f);
def all(f): all(.[]; f);
def recurse: recurse(.[]?);
def to_entries: . as $in | keys | map({key: ., value: $in[.]});
def with_entries(f): [to_entries[] | f] | from_entries;
def walk(f): def step: (if type == "object" then .[] |= step elif type == "array" then [.[] | step] end) | f; step;
def pick(f): . as $in | reduce path(f) as $path (null; setpath($path; $in | getpath($path)));
def combinations: if length > 0 then .[0][] as $head | .[1:] | combinations | [$head] + . else [] end;
def combinations(n): . as $in | [range(n) | $in] | combinations;
def IN(candidates): . as $in | any(candidates; . == $in);
def IN(source; candidates): any(source == candidates; .);

.

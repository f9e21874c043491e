# Operators that allocate. $run is the budget, and the functions named go_* are in guard.go.

def go_operate($name; left; right):
  right as $b | left as $a | go_operands($run; $name; $a; $b) |
  if $name == "+" then $a + $b
  elif $name == "-" then $a - $b
  elif $name == "*" then $a * $b
  elif $name == "/" then $a / $b
  else $a % $b
  end | go_changed($run; $a);

def go_array(elements): [elements | go_collect($run)] | go_collected($run);

def go_tracked(update): . as $before | update | go_changed($run; $before);

def go_paths(paths; $value): (path(paths) as $path | go_path($run; $path; $value) | empty), .;

def go_assign(paths; $value): go_paths(paths; $value) | go_tracked(paths = $value);

# An update that gives nothing deletes, and gojq then traverses the whole value.
def go_modify(paths; update): go_traverse($run) | go_paths(paths; null) | go_tracked(paths |= (update | go_traverse($run)));

.

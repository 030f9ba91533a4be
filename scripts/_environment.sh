# Sourced by the other scripts. `use_environment EXTRAS` makes .venv from the pinned versions, or
# returns at once if it is already there and nothing that it was made from has changed.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
venv=$root/.venv

find_python() {
  local candidate
  for candidate in ${PYTHON:-python3 python python3.14 python3.13 python3.12 python3.11}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "threecard needs Python 3.11 or later. Install it, or name it in PYTHON." >&2
  return 2
}

is_current() {
  [[ -x $venv/bin/python && -f $1 && $(<"$1") == "$2" ]]
}

use_environment() {
  local stamp=$venv/made-with-$1 python
  local inputs="$root $(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)"
  is_current "$stamp" "$inputs" && return
  python=$(find_python) || exit 2
  (
    # Two first runs at once would spoil each other's work. The lock ends with this subshell.
    mkdir -p "$venv" && exec 9>"$venv/lock"
    "$python" -c 'import fcntl; fcntl.flock(9, fcntl.LOCK_EX)'
    is_current "$stamp" "$inputs" && exit
    echo "Setting up .venv; this happens once." >&2
    {
      "$python" -m venv "$venv" &&
        "$venv/bin/python" -m pip install --disable-pip-version-check \
          --constraint "$root/constraints.txt" --editable "$root[$1]"
    } >"$venv/setup.log" 2>&1 </dev/null || {
      tail -n 15 "$venv/setup.log" >&2
      echo "Setting up failed; the whole output is in $venv/setup.log." >&2
      exit 2
    }
    echo "$inputs" | tee "$stamp" >"$venv/made-with-postgres"
  ) || exit 2
}

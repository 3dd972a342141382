set -u
connection=("$@")
status=0

run_oc() { command "${OC:-oc}" ${connection[@]+"${connection[@]}"} "$@"; }

# The helpers take an object as their last arguments: [--namespace=NS] -- TYPE NAME

# field PATH OBJECT: print a field; nothing if it or the object is not there.
field() { run_oc get --ignore-not-found -o "jsonpath=$1" "${@:2}"; }

# equals PATH VALUE OBJECT, and differs likewise. Neither holds if the object cannot be read.
equals() { local found; found=$(field "$1" "${@:3}") && [ "$found" = "$2" ]; }
differs() { local found; found=$(field "$1" "${@:3}") && [ "$found" != "$2" ]; }

# lists PATH VALUE OBJECT: the field is a comma list with that entry.
lists() { local found; found=$(field "$1" "${@:3}") && [[ ",$found," == *",$2,"* ]]; }

# alone MAP PREFIX KEY OBJECT: the map has no key with that prefix, other than KEY.
alone() {
    local found
    found=$(field "$1" "${@:4}") || return
    found=${found//\"$3\":/}
    [[ $found != *[{,]\""$2"* ]]
}

# present UID OBJECT: it is still that object, and is not terminating.
present() { equals '{.metadata.uid}{.metadata.deletionTimestamp}' "$@"; }

# absent OBJECT: it does not exist, or its type is not served.
absent() {
    local found
    found=$(field '{.metadata.uid}' "$@" 2>&1) && [ -z "$found" ] && return
    [[ $found == *"doesn't have a resource type"* && $found != *"couldn't get"* ]]
}

skip() { printf 'skipped %s: %s\n' "$name" "$1" >&2; [ "$status" = 2 ] || status=1; }

# tell STATUS: say how a patch ended. oc's own line would print the name unescaped.
tell() {
    if [ "$1" = 0 ]; then printf '%s patched\n' "$name"; else printf '%s failed\n' "$name" >&2; status=2; fi
}

set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Starts a case, with no replies and no cookies.
begin() {
    printf '%s\n' "$1"
    rm -f "$work"/*
    echo '{}' >"$work/replies"
}

# Prints what a jq program makes of the replies so far.
value() {
    jq --join-output 'def need: if . == null then error("a value is missing") else . end; '"$1" "$work/replies"
}

# Runs curl, and keeps the reply under the name in $1.
send() {
    local name=$1
    shift
    : >"$work/body"
    curl --silent --show-error --globoff --cookie "$work/cookies" --cookie-jar "$work/cookies" --output "$work/body" \
        --write-out '{"status": %{response_code}, "seconds": %{time_total}, "headers": %{header_json}}' "$@" >"$work/head"
    jq --arg name "$name" --rawfile text "$work/body" --slurpfile head "$work/head" \
        '.[$name] = $head[0] + {text: $text, body: (try ($text | fromjson) catch $text)}' "$work/replies" >"$work/next"
    mv "$work/next" "$work/replies"
}

holds() {
    [[ $(value "$1" 2>/dev/null) == true ]]
}

check() {
    holds "$2" || { printf 'FAILED: %s\n' "$1" >&2 && exit 1; }
}

# Prints $1 random hexadecimal digits.
random_hex() {
    od -An -v -N"$1" -tx1 /dev/urandom | tr -d ' \n' | cut -c"1-$1"
}

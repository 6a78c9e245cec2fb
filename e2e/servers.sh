# shellcheck shell=bash
# Installs the suite's servers and starts them on loopback, until the script that sources this ends.
: "${work:?the folder for downloads and logs}"
mkdir -p "$work"
# A server that does not run as the user must be able to reach its data.
data=$(mktemp -d)
chmod 755 "$data"
servers=()
trap stop_servers EXIT

stop_servers() {
    for server in "${servers[@]}"; do
        kill "$server" 2>/dev/null || true
        wait "$server" || true
    done
    rm -rf "$data"
}

fail() {
    echo "$1" >&2
    exit 1
}

# from_conda PROGRAM PACKAGE
from_conda() {
    [[ -x $work/$1/bin/$1 ]] || micromamba create --yes --quiet --prefix "$work/$1" --channel conda-forge "$2"
}

# from_debian PROGRAM PACKAGE
from_debian() {
    command -v "$1" >/dev/null && return
    local install=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    ((EUID == 0)) || install=(sudo "${install[@]}")
    { "${install[@]}" update && "${install[@]}" install --no-install-recommends "$2"; } >"$work/apt.log" 2>&1 ||
        fail "$(cat "$work/apt.log")"
}

# Neither Debian nor conda-forge has it. Arguments go to `cargo install`.
# shellcheck disable=SC2120
install_hurl() {
    [[ ! -x $work/hurl/bin/hurl ]] || return 0
    for package in libcurl4-openssl-dev libxml2-dev libssl-dev libclang-dev pkg-config; do
        dpkg --status "$package" >/dev/null 2>&1 || from_debian "$package" "$package"
    done
    cargo install hurl --version 8.0.1 --locked --root "$work/hurl" "$@"
}

free_port() {
    local port=$((20000 + RANDOM % 10000))
    while (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do port=$((port + 1)); done
    echo "$port"
}

# serve NAME COMMAND...
serve() {
    "${@:2}" >>"$work/$1.log" 2>&1 &
    servers+=($!)
}

# await NAME COMMAND...
await() {
    for _ in {1..60}; do
        "${@:2}" >>"$work/$1.log" 2>&1 && return
        sleep 1
    done
    fail "$(tail -n 30 "$work/$1.log")"$'\n'"$1 did not start."
}

start_ollama() {
    local model=HuggingFaceTB/SmolLM2-135M-Instruct file address
    from_conda ollama "ollama=0.24.0=cpu*"
    mkdir -p "$work/weights"
    for file in config.json generation_config.json model.safetensors special_tokens_map.json tokenizer.json tokenizer_config.json; do
        [[ ! -f $work/weights/$file ]] || continue
        curl --fail --silent --show-error --location --retry 3 --output "$work/download" \
            "${HF_ENDPOINT:-https://huggingface.co}/$model/resolve/main/$file"
        mv "$work/download" "$work/weights/$file"
    done
    address="127.0.0.1:$(free_port)"
    local ollama=(env "HOME=$work" "OLLAMA_HOST=$address" OLLAMA_NO_CLOUD=1 "$work/ollama/bin/ollama")
    serve ollama "${ollama[@]}" serve
    cp e2e/Modelfile "$work/Modelfile"
    await ollama "${ollama[@]}" create smollm2 --file "$work/Modelfile"
    export E2E_OLLAMA_URL="http://$address"
}

start_postgres() {
    local port as_owner=(env --chdir=/)
    compgen -G "/usr/lib/postgresql/*/bin/initdb" >/dev/null || from_debian initdb postgresql
    local versions=(/usr/lib/postgresql/*/bin)
    local bin=${versions[-1]}
    port=$(free_port)
    mkdir "$data/postgres"
    if ((EUID == 0)); then
        # It refuses to run as root.
        chown nobody "$data/postgres"
        as_owner+=(setpriv --reuid nobody --regid nogroup --clear-groups)
    fi
    "${as_owner[@]}" "$bin/initdb" --no-sync --auth trust --username tests --encoding UTF8 --locale C "$data/postgres" >"$work/postgres.log"
    serve postgres "${as_owner[@]}" "$bin/postgres" -D "$data/postgres" -h 127.0.0.1 -p "$port" -k "" -c timezone=UTC
    export E2E_POSTGRES_URL="postgres://tests@127.0.0.1:$port/postgres"
    await postgres psql "$E2E_POSTGRES_URL" --command "SELECT 1"
}

start_mariadb() {
    local options=(--no-defaults "--datadir=$data/mariadb" "--user=$(id -un)")
    from_debian /usr/sbin/mariadbd mariadb-server
    export E2E_MARIADB_SOCKET="$data/mariadb.sock" E2E_MARIADB_PORT
    E2E_MARIADB_PORT=$(free_port)
    mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db >"$work/mariadb.log" 2>&1
    serve mariadb /usr/sbin/mariadbd "${options[@]}" --bind-address=127.0.0.1 "--port=$E2E_MARIADB_PORT" "--socket=$E2E_MARIADB_SOCKET"
    await mariadb mariadb --no-defaults "--socket=$E2E_MARIADB_SOCKET" --user=root --execute "SELECT 1"
}

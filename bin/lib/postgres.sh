# shellcheck shell=bash disable=SC2154
# Builds and installs the PostgreSQL extension. Sourced after setup.sh.

check_pg_config() { # PG_CONFIG
  local version headers
  version=$("$1" --version 2>/dev/null) && [[ $version =~ ^PostgreSQL\ ([0-9]+)(\.[0-9]+)? ]] ||
    die "'$1' is no pg_config; give the one in your server's bin folder"
  local major=${BASH_REMATCH[1]}
  ((major >= 15 && major <= 18)) && [[ $major${BASH_REMATCH[2]} != 15.0 ]] ||
    die "the extension runs in PostgreSQL 15.1 to 18, and '$1' is of $version"
  headers=$("$1" --includedir-server)
  [[ -e $headers/postgres.h ]] ||
    die "the server's headers are not in $headers; install postgresql-server-dev-$major or postgresql$major-devel"
}

# By renaming, since running backends have the old library mapped.
install_file() { # MODE FILE FOLDER
  local as=() name=${2##*/}
  mkdir -p "$3" 2>/dev/null || true
  if [[ ! -w $3 ]]; then
    command -v sudo >/dev/null || die "cannot write to $3; run this as its owner, or set DESTDIR"
    as=(sudo)
  fi
  "${as[@]}" install -D --mode "$1" "$2" "$3/.$name.new" ||
    die "cannot write to $3; run this as its owner, or set DESTDIR"
  "${as[@]}" mv "$3/.$name.new" "$3/$name"
}

build_extension() { # PG_CONFIG
  local folder=$root/build/postgres server file
  server=$("$1" --version --includedir-server)
  [[ -e $folder/.server && $(<"$folder/.server") == "$server" ]] || rm -rf "$folder"
  AINODE_PG_CONFIG=$1 configure postgres
  echo "$server" >"$folder/.server"
  build_preset postgres ainode_postgres

  install_file 755 "$folder/lib/ainode.so" "${DESTDIR-}$("$1" --pkglibdir)"
  for file in "$root"/udf/postgres/ainode{--*.sql,.control}; do
    install_file 644 "$file" "${DESTDIR-}$("$1" --sharedir)/extension"
  done
}

install_extension() { # PG_CONFIG
  check_pg_config "$1"
  install_toolchain
  locked "$root/build/postgres.lock" build_extension "$(realpath --no-symlinks "$(command -v "$1")")"
}

# Exports AINODE_PG_CONFIG, for a server that has the present extension: the one it names, or else
# one that is installed for tests and benchmarks.
prepare_test_postgres() {
  if [[ -z ${AINODE_PG_CONFIG-} ]]; then
    # A server does not run as root, and no other user can read root's home.
    local cache=$cache folder
    ((EUID != 0)) || cache=${AINODE_CACHE:-/var/cache/ainode}
    folder=$(folder_for postgres "$root/conf/environment-postgres.yml")
    install_once "$folder" create_environment "$root/conf/environment-postgres.yml"
    AINODE_PG_CONFIG=$folder/bin/pg_config
  fi
  export AINODE_PG_CONFIG
  DESTDIR='' install_extension "$AINODE_PG_CONFIG"
}

# shellcheck shell=bash disable=SC2154
# Builds the PostgreSQL extension. Sourced after setup.sh.

# shellcheck source=bin/lib/postgres_files.sh
source "$root/bin/lib/postgres_files.sh"

# Then runs `COMMAND... LIBRARY`, while no other build can replace that.
build_extension_unlocked() { # PG_CONFIG COMMAND...
  local folder=$root/build/postgres server
  server=$("$1" --version --includedir-server)
  [[ -e $folder/.server && $(<"$folder/.server") == "$server" ]] || rm -rf "$folder"
  AINODE_PG_CONFIG=$1 configure postgres
  echo "$server" >"$folder/.server"
  build_preset postgres ainode_postgres
  "${@:2}" "$folder/lib/ainode.so"
}

build_extension() { # PG_CONFIG COMMAND...
  local major headers
  major=$(major_version_of "$1")
  headers=$("$1" --includedir-server)
  [[ -e $headers/postgres.h ]] ||
    die "the server's headers are not in $headers; install postgresql-server-dev-$major or postgresql$major-devel"
  install_toolchain
  locked "$root/build/postgres.lock" build_extension_unlocked \
    "$(realpath --no-symlinks "$(command -v "$1")")" "${@:2}"
}

install_built() { install_files "$1" "$2" "$root/udf/postgres"; } # PG_CONFIG LIBRARY
install_extension() { build_extension "$1" install_built "$1"; }  # PG_CONFIG

# Installs conda-forge's build of that version in FOLDER.
install_postgres() { # MAJOR FOLDER
  install_once "$2" install_packages "postgresql=$1"
}

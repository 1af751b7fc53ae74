# shellcheck shell=bash
# Puts a built extension into a PostgreSQL. A package has this file too. Sourced after common.sh.

oldest_postgres=15
newest_postgres=18

require_one_pg_config() { # ARGUMENT...
  [[ $# == 1 && $1 != -* ]] || {
    say "usage: install-postgres PG_CONFIG, such as /usr/lib/postgresql/17/bin/pg_config"
    exit 2
  }
}

major_version_of() { # PG_CONFIG
  local version
  version=$("$1" --version 2>/dev/null) && [[ $version =~ ^PostgreSQL\ ([0-9]+)(\.[0-9]+)? ]] ||
    die "'$1' is no pg_config; give the one in your server's bin folder"
  local major=${BASH_REMATCH[1]}
  ((major >= oldest_postgres && major <= newest_postgres)) && [[ $major${BASH_REMATCH[2]} != 15.0 ]] ||
    die "the extension runs in PostgreSQL 15.1 to $newest_postgres, and '$1' is of $version"
  echo "$major"
}

# By renaming, since running backends have the old library mapped.
install_file() { # MODE FILE FOLDER
  local as name=${2##*/} remedy="run this as its owner, or set DESTDIR"
  choose_writer "$remedy" "$3"
  "${as[@]}" install -D --mode "$1" "$2" "$3/.$name.new" || die "cannot write to $3; $remedy"
  "${as[@]}" mv "$3/.$name.new" "$3/$name"
}

install_files() { # PG_CONFIG LIBRARY SCRIPTS_FOLDER
  local file
  install_file 755 "$2" "${DESTDIR-}$("$1" --pkglibdir)"
  for file in "$3"/ainode{--*.sql,.control}; do
    install_file 644 "$file" "${DESTDIR-}$("$1" --sharedir)/extension"
  done
}

say_installed() { # PG_CONFIG
  say "installed for $("$1" --version). Start \`ainode serve\`, and run CREATE EXTENSION ainode;"
}

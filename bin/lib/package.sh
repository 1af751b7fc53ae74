# shellcheck shell=bash disable=SC2154
# Gathers the product into a folder that runs wherever it is put. Sourced after postgres.sh.

set_rpath() { # RPATH FILE...
  local file
  for file in "${@:2}"; do
    "$toolchain/bin/cmake" -DFILE="$file" -DRPATH="$1" -P "$root/cmake/set_rpath.cmake" >/dev/null
  done
}

# PyPI's torch comes before lib/, which holds the CPU worker's libtorch.
copy_cuda_program() { # NAME FILE
  cp "$root/build/cuda/libexec/$1" "$2"
  # shellcheck disable=SC2016
  set_rpath "$(printf '$ORIGIN/../%s:' cuda/{torch,nvidia/cuda_{runtime,nvrtc}}/lib)"'$ORIGIN/../lib' "$2"
}

# It has no libraries of its own yet; bin/install-cuda adds those.
copy_cuda_worker() { # FOLDER
  build_preset cuda ainode-worker
  copy_cuda_program ainode-worker "$1/libexec/ainode-worker-cuda"
  cp "$root/bin/lib/packaged/install-cuda" "$1/bin"
  cp "$root/conf/requirements-cuda.txt" "$1/conf"
}

copy_programs() { # FOLDER
  local programs=(bin/ainode libexec/ainode-{worker,worker-classical,files})
  (cd "$build" && cp --dereference --recursive --parents --target-directory "$1" \
    "${programs[@]}" libexec/duckdb lib/ainode.duckdb_extension share/holidays)
  "$toolchain/bin/python" "$root/bin/lib/bundle_libraries.py" "$toolchain" "$1" \
    "${programs[@]/#/$build/}" "$toolchain/bin/duckdb"
  # shellcheck disable=SC2016
  set_rpath '$ORIGIN/../lib' "${programs[@]/#/$1/}"
  # Or its host might load libraries from there.
  "$toolchain/bin/cmake" -DFILE="$1/lib/ainode.duckdb_extension" -P "$root/cmake/set_rpath.cmake"
}

copy_postgres_extensions() { # FOLDER MAJOR...
  local major
  mkdir "$1/postgres"
  cp "$root"/udf/postgres/ainode{--*.sql,.control} "$1/postgres"
  cp "$root"/bin/lib/{common,postgres_files}.sh "$1/libexec"
  cp "$root/bin/lib/packaged/install-postgres" "$1/bin"
  for major in "${@:2}"; do
    say "adding the extension for PostgreSQL $major"
    install_postgres "$major" "$cache/postgres-$major"
    build_extension "$cache/postgres-$major/bin/pg_config" install -D --target-directory "$1/postgres/$major"
  done
}

# FOLDER does not exist yet. With no MAJOR, it gets the extension of every PostgreSQL.
gather_package() { # FOLDER MAJOR...
  local major majors=("${@:2}")
  ((${#majors[@]} > 0)) || mapfile -t majors < <(seq "$oldest_postgres" "$newest_postgres")
  for major in "${majors[@]}"; do
    [[ $major =~ ^[1-9][0-9]$ && $major -ge $oldest_postgres && $major -le $newest_postgres ]] ||
      die "'$major' is not a version of PostgreSQL from $oldest_postgres to $newest_postgres"
  done
  AINODE_CUDA=0 build_target product
  mkdir "$1"
  locked "$root/build/lock" copy_programs "$1"
  copy_postgres_extensions "$1" "${majors[@]}"
  (cd "$root" && cp --recursive --parents --target-directory "$1" README.md CHANGELOG.md CONTRIBUTING.md LICENSE \
    docs examples conf/{ainode.toml,ainode.service,completions} thrift/*.thrift)
  if wants_cuda; then
    install_cuda
    locked "$root/build/lock" copy_cuda_worker "$1"
  fi
  chmod -R u+w,go-w,a+rX "$1"
  "$1/bin/ainode" --version >/dev/null || die "the gathered program does not start"
}

# shellcheck shell=bash disable=SC2154
# Gathers the product into a folder that runs wherever it is put. Sourced after postgres.sh.

# As DT_RPATH, which comes before a user's LD_LIBRARY_PATH and so before any libtorch there.
set_rpath() { # RPATH FILE...
  "$toolchain/bin/patchelf" --force-rpath --set-rpath "$@"
}

# PyPI's torch is in the folder `cuda`, or beside an installed wheel. Either comes before lib/, which
# holds the CPU worker's libtorch.
copy_cuda_program() { # NAME FILE
  cp "$root/build/cuda/libexec/$1" "$2"
  # shellcheck disable=SC2016
  set_rpath "$(printf '$ORIGIN/../%s:' {cuda,..}/{torch,nvidia/cuda_{runtime,nvrtc}}/lib)"'$ORIGIN/../lib' "$2"
}

# It has no libraries of its own yet; bin/install-cuda adds those.
copy_cuda_worker() { # FOLDER
  build_preset cuda ainode-worker
  copy_cuda_program ainode-worker "$1/libexec/ainode-worker-cuda"
  cp "$root/bin/lib/packaged/install-cuda" "$1/bin"
  cp "$root/conf/requirements-cuda.txt" "$1/conf"
}

# PROGRAM is a fresh copy, one folder below the top of FOLDER.
bundle_libraries() { # FOLDER PROGRAM...
  local programs=("${@:2}")
  "$toolchain/bin/python" "$root/bin/lib/bundle_libraries.py" "$toolchain" "$1" "${programs[@]/#/$1/}"
  # shellcheck disable=SC2016
  set_rpath '$ORIGIN/../lib' "${programs[@]/#/$1/}"
}

copy_programs() { # FOLDER
  local programs=(bin/ainode libexec/ainode-{worker,worker-classical,files})
  (cd "$build" && cp --dereference --recursive --parents --target-directory "$1" \
    "${programs[@]}" libexec/duckdb lib/ainode.duckdb_extension share/holidays)
  bundle_libraries "$1" "${programs[@]}" libexec/duckdb
}

copy_postgres_extensions() { # FOLDER MAJOR...
  local major
  mkdir "$1/postgres"
  cp "$root"/udf/postgres/ainode{--*.sql,.control} "$1/postgres"
  cp "$root/bin/lib/postgres_files.sh" "$1/libexec"
  cp "$root/bin/lib/packaged/install-postgres" "$1/bin"
  for major in "${@:2}"; do
    say "adding the extension for PostgreSQL $major"
    install_postgres "$major" "$cache/postgres-$major"
    build_extension "$cache/postgres-$major/bin/pg_config" install -D --target-directory "$1/postgres/$major"
  done
}

# What the archive and the wheel have in common. FOLDER does not exist yet.
gather_product() { # FOLDER
  AINODE_CUDA=0 build_target product
  mkdir "$1"
  locked "$root/build/lock" copy_programs "$1"
  cp "$root/bin/lib/common.sh" "$1/libexec"
  (cd "$root" && cp --recursive --parents --target-directory "$1" README.md CHANGELOG.md CONTRIBUTING.md LICENSE \
    docs examples conf/{ainode.toml,ainode.service,completions} thrift/*.thrift)
  if wants_cuda; then
    install_cuda
    locked "$root/build/lock" copy_cuda_worker "$1"
  fi
  "$1/bin/ainode" --version >/dev/null || die "the gathered program does not start"
}

# The product, and the extension for PostgreSQL. With no MAJOR, it gets the extension of every PostgreSQL.
gather_package() { # FOLDER MAJOR...
  local major majors=("${@:2}")
  ((${#majors[@]} > 0)) || mapfile -t majors < <(seq "$oldest_postgres" "$newest_postgres")
  for major in "${majors[@]}"; do
    [[ $major =~ ^[1-9][0-9]$ && $major -ge $oldest_postgres && $major -le $newest_postgres ]] ||
      die "'$major' is not a version of PostgreSQL from $oldest_postgres to $newest_postgres"
  done
  gather_product "$1"
  copy_postgres_extensions "$1" "${majors[@]}"
  chmod -R u+w,go-w,a+rX "$1"
}

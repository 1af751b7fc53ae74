# shellcheck shell=bash
# Sets up and runs tests and benchmarks.

# shellcheck source=bin/lib/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/setup.sh"
# shellcheck source=bin/lib/postgres.sh
source "$root/bin/lib/postgres.sh"

# Reference outputs and data sets that the repository may not hold; tests skip without them.
export AINODE_SHARED=${AINODE_SHARED:-$(dirname "$root")/shared}

# Exports AINODE_PG_CONFIG, for a server that has the present extension: the one it names, or else
# one that is installed for tests and benchmarks.
prepare_test_postgres() {
  if [[ -z ${AINODE_PG_CONFIG-} ]]; then
    # A server does not run as root, and no other user can read root's home.
    local folder=$cache
    ((EUID != 0)) || folder=${AINODE_CACHE:-/var/cache/ainode}
    install_postgres "$newest_postgres" "$folder/postgres-$newest_postgres"
    AINODE_PG_CONFIG=$folder/postgres-$newest_postgres/bin/pg_config
  fi
  export AINODE_PG_CONFIG
  DESTDIR='' install_extension "$AINODE_PG_CONFIG"
}

# Exports AINODE_TEST_ETCD, the folder of the etcd that tests and benchmarks start.
prepare_test_etcd() {
  local folder
  folder=$(folder_for etcd "$root/conf/environment-etcd.yml")
  install_once "$folder" create_environment "$root/conf/environment-etcd.yml"
  export AINODE_TEST_ETCD=$folder/bin
}

# Three at a time, since tests often wait; more would crowd the workers, which take every core.
# A thread that spins would take its core from the other tests.
# With AINODE_FAIL_ON_SKIP set, a skipped test fails the run unless the machine lacks its hardware.
# With AINODE_BUILD_ONLY set, it does nothing.
run_tests() { # PRESET CTEST_ARGUMENT...
  [[ -z ${AINODE_BUILD_ONLY-} ]] || return 0
  local report=$root/build/$1/junit.xml status=0
  rm -f "$report"
  # A node would use a GPU by itself, and only the device tests are written for one.
  [[ $1 == cuda ]] || export CUDA_VISIBLE_DEVICES=
  # OpenBLAS, which only the portable path calls, spins whatever the policy. This holds it to one
  # thread; the CPU backend sets its own number.
  [[ $1 == cuda ]] || local -x OMP_NUM_THREADS=1
  OMP_WAIT_POLICY=${OMP_WAIT_POLICY:-passive} "$toolchain/bin/ctest" --test-dir "$root/build/$1" --output-on-failure \
    --no-tests=error --parallel "${CTEST_PARALLEL_LEVEL:-3}" --output-junit "$report" "${@:2}" || status=$?
  if [[ -n ${AINODE_FAIL_ON_SKIP-} ]]; then
    "$toolchain/bin/python" "$root/bin/lib/check_skips.py" "$report" || status=$?
  fi
  return "$status"
}

# The first run installs the peers and Thrift's Python library, from bench/$BENCH_REQUIREMENTS.
run_bench() { # SCRIPT ARGUMENT...
  local peers idl
  # These benchmarks are of the CPU.
  export CUDA_VISIBLE_DEVICES=
  product_is_current || build_target product
  local requirements=$root/bench/${BENCH_REQUIREMENTS:-requirements.txt}
  peers=$(folder_for bench "$requirements")
  install_once "$peers" create_venv "$toolchain/bin/python" "$requirements"
  mkdir -p "$build/python"
  for idl in "$root"/thrift/*.thrift; do
    "$toolchain/bin/thrift" --allow-neg-keys -nowarn --gen py -out "$build/python" "$idl"
  done
  PYTHONPATH=$build/python:$root/bin/lib exec "$peers/bin/python" "$root/bench/$1" --ainode "$build/bin/ainode" "${@:2}"
}

# shellcheck shell=bash
# Installs the toolchain into a cache and builds. Sourced by the commands in bin/ and bench/.
#
# Every step takes a lock and writes its marker last, so a step may be interrupted at any point
# and two commands may run at once.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)
cache=${AINODE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ainode}
[[ $cache == /* ]] || cache=$PWD/$cache
duckdb_version=2.0.1
machine=$(uname -m)
# The prefix of the toolchain's programs.
triple=$machine-conda-linux-gnu

# shellcheck source=bin/lib/common.sh
source "$root/bin/lib/common.sh"

# A folder named after the packages in FILE, so that changing them gives a fresh installation.
folder_for() { # NAME FILE...
  local sum
  sum=$(sed 's/ *#.*//; /^$/d' "${@:2}" | cksum)
  printf '%s/%s-%s' "$cache" "$1" "${sum%% *}"
}

toolchain=$(folder_for toolchain "$root/conf/environment.yml")
duckdb=$cache/duckdb-$duckdb_version
holidays=$(folder_for holidays "$root/conf/requirements-holidays.txt" "$root/bin/lib/write_holidays.py")
cuda_packages=$(folder_for cuda "$root/conf/requirements-cuda.txt")
cuda_site_packages=$cuda_packages/lib/python3.11/site-packages
build=$root/build/release

locked() { # LOCK COMMAND...
  local lock=$1
  shift
  mkdir -p "$(dirname "$lock")" || die "cannot create $(dirname "$lock")"
  command -v flock >/dev/null || die "set-up needs flock; install util-linux"
  (
    flock -n 9 || {
      say "waiting for another ainode command to finish setting up"
      flock 9
    }
    "$@"
  ) 9>"$lock" </dev/null >&2
}

install_unlocked() { # FOLDER COMMAND...
  local folder=$1
  shift
  [[ ! -e $folder/.complete ]] || return 0
  rm -rf "$folder"
  "$@" "$folder"
  touch "$folder/.complete"
}

# Runs `COMMAND... FOLDER` unless an earlier run of it finished.
install_once() { # FOLDER COMMAND...
  [[ -e $1/.complete ]] || locked "$1.lock" install_unlocked "$@"
}

install_micromamba() { # FOLDER
  local pip=(python3 -m pip)
  say "no conda installer found; fetching micromamba"
  if ! "${pip[@]}" --version >/dev/null 2>&1; then
    python3 -m venv "$1/venv" >/dev/null 2>&1 ||
      die "set-up needs micromamba, mamba or conda, or else python3 with pip; install one of them"
    pip=("$1/venv/bin/python" -m pip)
  fi
  "${pip[@]}" install --quiet --target "$1/rattler" py-rattler ||
    die "could not install py-rattler with pip; check the network and run this again"
  PYTHONPATH=$1/rattler python3 "$root/bin/lib/install_micromamba.py" "$1/env" "$1/packages" ||
    die "could not install micromamba from conda-forge; check the network and run this again"
}

install_packages() { # PACKAGE... FOLDER
  local installer folder=${*: -1}
  if ! installer=$(command -v micromamba || command -v mamba || command -v conda); then
    install_once "$cache/installer" install_micromamba
    installer=$cache/installer/env/bin/micromamba
  fi
  say "installing $folder"
  # A package cache of its own, lest a half-unpacked package spoil the user's or another install.
  CONDA_PKGS_DIRS=$folder.packages MAMBA_ROOT_PREFIX=$folder.packages "$installer" create --yes \
    --quiet --prefix "$folder" --override-channels --channel conda-forge "${@:1:$#-1}" || {
    rm -rf "$folder.packages"
    die "could not install from conda-forge; check the network and run this again"
  }
  rm -rf "$folder.packages"
}

create_environment() { # FILE FOLDER
  local packages
  mapfile -t packages < <(sed -n '/^dependencies:/,$ s/^ *- \([^ ]*\).*/\1/p' "$1")
  # The compiler's packages have their platform in their names.
  [[ $machine == x86_64 ]] || packages=("${packages[@]/_linux-64/_linux-$machine}")
  install_packages "${packages[@]}" "$2"
}

create_venv() { # PYTHON REQUIREMENTS FOLDER
  say "installing ${2#"$root"/} into $3"
  "$1" -m venv "$3"
  "$3/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$2" ||
    die "could not install with pip; check the network and run this again"
}

# conda-forge has neither DuckDB's C headers nor its current shell. Its makers' packages on PyPI do.
unpack_duckdb() { # FOLDER
  say "fetching DuckDB's headers and shell"
  PATH=$toolchain/bin:$PATH python -m pip download --quiet --no-deps --no-binary duckdb \
    --dest "$1/packages" "duckdb==$duckdb_version" "duckdb-cli==$duckdb_version" ||
    die "could not download DuckDB with pip; check the network and run this again"
  tar -xzf "$1"/packages/duckdb-*.tar.gz -C "$1" --strip-components=5 --wildcards \
    '*/external/duckdb/src/include/duckdb.h' '*/external/duckdb/src/include/duckdb_extension.h'
  "$toolchain/bin/python" -m zipfile --extract "$1"/packages/duckdb_cli-*.whl "$1/packages"
  install "$1/packages/duckdb_cli/duckdb" "$1"
  rm -r "$1/packages"
}

write_holidays() { # FOLDER
  create_venv "$toolchain/bin/python" "$root/conf/requirements-holidays.txt" "$1/venv"
  "$1/venv/bin/python" "$root/bin/lib/write_holidays.py" "$1/tables"
  rm -rf "$1/venv"
}

install_toolchain() {
  [[ $(uname -sm) =~ ^Linux\ (x86_64|aarch64)$ ]] ||
    die "ainode runs on Linux, on x86-64 or aarch64; this is $(uname -sm)"
  install_once "$toolchain" create_environment "$root/conf/environment.yml"
  install_once "$duckdb" unpack_duckdb
  install_once "$holidays" write_holidays
}

# Runs a command with the toolchain, and without the compiler settings of the caller's shell.
in_toolchain() {
  env -u CFLAGS -u CXXFLAGS -u CPPFLAGS -u LDFLAGS -u CMAKE_PREFIX_PATH PATH="$toolchain/bin:$PATH" \
    AINODE_TOOLCHAIN="$toolchain" AINODE_TRIPLE="$triple" AINODE_DUCKDB="$duckdb" \
    AINODE_CUDA_TORCH="$cuda_site_packages/torch" AINODE_HOLIDAYS="$holidays/tables" \
    CCACHE_DIR="$cache/ccache" CCACHE_BASEDIR="$root" "$@"
}

configuration() { echo "$toolchain $duckdb $cuda_packages $holidays $root $(cksum <"$root/CMakePresets.json")"; }

is_configured() { # PRESET
  [[ -e $root/build/$1/.configured && $(<"$root/build/$1/.configured") == "$(configuration)" ]]
}

# A compiler needs up to 1.5 GiB for the files that include libtorch.
build_jobs() {
  local cores by_memory
  cores=$(nproc)
  by_memory=$(awk '/^MemAvailable:/ { print int($2 / 1572864) + 1 }' /proc/meminfo)
  echo $((cores < by_memory ? cores : by_memory))
}

configure() { # PRESET
  is_configured "$1" && return
  rm -rf "$root/build/$1"
  say "building ($1); the first time takes a few minutes"
  (cd "$root" && in_toolchain cmake --preset "$1" --log-level=WARNING -Wno-unused-cli) ||
    die "the build failed; CMake's message is above"
  configuration >"$root/build/$1/.configured"
}

build_preset() { # PRESET TARGET...
  configure "$1"
  in_toolchain cmake --build "$root/build/$1" --parallel "$(build_jobs)" --target "${@:2}" ||
    die "the build failed; the compiler's message is above"
}

wants_cuda() {
  [[ ${AINODE_CUDA:-} == 1 || (${AINODE_CUDA:-} != 0 && -e /dev/nvidiactl) ]]
}

install_cuda() {
  [[ -e $cuda_packages/.complete ]] || say "the CUDA worker needs 7 GB more; AINODE_CUDA=0 leaves it out"
  # Only its libraries are used, so none of its Python is compiled.
  PIP_COMPILE=0 install_once "$cuda_packages" create_venv "$toolchain/bin/python" "$root/conf/requirements-cuda.txt"
}

build_unlocked() { # TARGET
  configure release
  # The stamp has the time at which the build began, so edits made during it are seen.
  rm -f "$build/.built"
  touch "$build/.building"
  build_preset release "$1"
  # One that was built once must stay in step with the node.
  if wants_cuda || [[ -e $build/libexec/ainode-worker-cuda ]]; then
    install_cuda
    build_preset cuda ainode-worker
    ln -sf ../../cuda/libexec/ainode-worker "$build/libexec/ainode-worker-cuda"
    ln -sfn "$cuda_site_packages" "$build/cuda"
  fi
  mv "$build/.building" "$build/.built"
}

build_target() { # TARGET, which must include the product
  install_toolchain
  locked "$root/build/lock" build_unlocked "$1"
}

product_is_current() {
  [[ -e $toolchain/.complete && -e $holidays/.complete && -e $build/.built && -x $build/bin/ainode ]] &&
    is_configured release &&
    { ! wants_cuda || [[ -x $build/libexec/ainode-worker-cuda ]]; } &&
    [[ -z $(cd "$root" && find CMakeLists.txt CMakePresets.json cmake ainode python thrift udf \
      -newer "$build/.built" -print -quit) ]]
}

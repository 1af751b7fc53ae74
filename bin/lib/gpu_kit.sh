# shellcheck shell=bash disable=SC2154
# The kit that takes bench/gpu and the device tests to a machine with a GPU and no network. It holds
# the programs, ready to run with the pinned torch, and all that builds the workers for another.
# Sourced after setup.sh and package.sh.

# The kit is also a copy of the sources, and its commands run from there too.
kit=$root/build/gpu-kit
[[ ! -e $root/programs.tar.gz ]] || kit=$root
unpacked=$root/build/gpu-run

copy_kit_programs() { # FOLDER
  local programs=(bin/ainode libexec/{gpu-driver,stand-in-worker})
  mkdir "$1/lib"
  (cd "$build" && cp --parents --target-directory "$1" "${programs[@]}" tests/fake_gpu/libnvidia-ml.so.1)
  # shellcheck disable=SC2016
  set_rpath '$ORIGIN/../../lib' "$1"/tests/fake_gpu/*
  copy_cuda_program ainode-worker "$1/libexec/ainode-worker-cuda"
  copy_cuda_program fake-gpu-worker "$1/libexec/fake-gpu-worker"
  (cd "$toolchain" && cp --recursive --parents --target-directory "$1" \
    include/{gflags,glog,gmock,gtest,nlohmann,nlopt.h} \
    include/boost/{assert,config,container,interprocess,intrusive,move} \
    include/boost/{assert,config,cstdint,current_function,version}.hpp \
    lib/lib{gflags,glog,gmock,gmock_main,gtest,nlopt}.so*)
  bundle_libraries "$1" "${programs[@]}"
}

pack_kit() {
  install_toolchain
  install_cuda
  locked "$root/build/lock" build_preset release ainode gpu-driver stand-in-worker fake_nvml
  locked "$root/build/lock" build_preset cuda ainode-worker fake-gpu-worker
  rm -rf "$kit" && mkdir -p "$kit/programs"
  locked "$root/build/lock" copy_kit_programs "$kit/programs"
  tar --create --gzip --file "$kit/programs.tar.gz" --directory "$kit/programs" .
  rm -r "$kit/programs"
  tar --create --exclude __pycache__ --directory "$root" CMakeLists.txt LICENSE ainode bench bin cmake conf tests |
    tar --extract --directory "$kit"
  (($(du -sm "$kit" | cut -f1) <= 60)) || die "$kit has grown beyond 60 MiB"
  say "packed $(du -sh "$kit" | cut -f1) into $kit"
}

# Lays the programs out as an installation, with the torch of PYTHON.
unpack_kit() { # PYTHON
  [[ -e $kit/programs.tar.gz ]] || die "$kit is missing; run bench/gpu --pack where there is a network"
  local torch
  torch=$("$1" -c 'import importlib.util as u; print(u.find_spec("torch").origin)' 2>/dev/null) ||
    die "$1 has no torch; install PyPI's"
  rm -rf "$unpacked" && mkdir -p "$unpacked"
  tar --extract --file "$kit/programs.tar.gz" --directory "$unpacked"
  ln -s "$(dirname "$(dirname "$torch")")" "$unpacked/cuda"
}

has_pinned_torch() { is_torch_of "$root/conf/requirements-cuda.txt" "$unpacked/cuda"; }

# With this machine's CMake and C++ compiler, into build/offline.
build_offline() { # TARGET...
  local failure="the build failed; it needs CMake 3.28, make and GCC 13, or later ones"
  # The kit's libraries need its C++ runtime, which is newer than most systems'.
  cmake -S "$root" -B "$root/build/offline" --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=3 \
    -DCMAKE_PREFIX_PATH="$unpacked" -DAINODE_CUDA_TORCH="$(readlink "$unpacked/cuda")/torch" \
    -DCMAKE_CXX_STANDARD_LIBRARIES="$unpacked/lib/libstdc++.so.6" \
    -DCMAKE_EXE_LINKER_FLAGS=-Wl,--disable-new-dtags >&2 || die "$failure"
  cmake --build "$root/build/offline" --parallel "$(build_jobs)" --target "$@" >&2 || die "$failure"
}

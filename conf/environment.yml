# What building and running the product needs. bin/ainode installs it.
channels:
  - conda-forge
dependencies:
  - gxx_linux-64=14
  - sysroot_linux-64=2.28 # the oldest glibc that the binaries run on
  - cmake>=3.28
  - ninja
  - ccache
  - libtorch=2.14.1=cpu_mkl*
  - onednn=3.13=omp*
  - libthrift=0.20
  - thrift-compiler=0.20
  - libboost-headers=1.91
  - glog=0.7
  - gtest=1
  - cli11=2
  - tomlplusplus=3
  - nlohmann_json=3
  - nlopt=2
  - prometheus-cpp=1.3
  - libcurl=8
  - openssl=3
  - gperftools=2 # its tcmalloc
  - zlib
  - libiconv
  - duckdb-cli=1.5.1
  - libduckdb=1.5.1
  - python=3.11 # set-up, tests and benchmarks only
  - pip

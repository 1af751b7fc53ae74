#pragma once

// Marks a function whose loops gain from wider vectors. On x86-64 it is compiled for AVX2 too, and
// the loader picks the version that the processor can run. Both give the same bits, since neither
// fuses a multiplication with an addition. That choice is made before a sanitizer is ready for it.
#if !defined(__x86_64__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    defined(__clang__)
#define AINODE_VECTORISED
#else
#define AINODE_VECTORISED __attribute__((target_clones("avx2", "default")))
#endif

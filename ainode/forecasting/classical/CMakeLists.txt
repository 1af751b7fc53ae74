ainode_library(USES distributions PRIVATE external::nlopt)
target_compile_options(ainode_classical PRIVATE -O3)

ainode_library(USES distributions)
# Its loops run over all series of a hierarchy, hundreds of times for each step.
target_compile_options(ainode_reconcile PRIVATE -O3)

ainode_library()
# Its loops run over the steps of a horizon, and are worth vectorising.
target_compile_options(ainode_distributions PRIVATE -O3)

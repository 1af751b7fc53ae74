# The main loop, which both worker programs share. It needs no libtorch.
ainode_library(USES channel)

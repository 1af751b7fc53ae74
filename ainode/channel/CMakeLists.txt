ainode_library(channel SOURCES channel.cc codec.cc USES spec PRIVATE external::boost)

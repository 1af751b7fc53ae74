# A plugin must not replace the time zone rules of its host's libstdc++.
ainode_library(APART zone_database.cc PUBLIC ${CMAKE_DL_LIBS})

# Has FILE look for its libraries in RPATH, or with none only where the system does.
if(RPATH)
  file(RPATH_SET FILE ${FILE} NEW_RPATH ${RPATH})
else()
  file(RPATH_REMOVE FILE ${FILE})
endif()

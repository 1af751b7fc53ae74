ainode_library()

ainode_library(spec
  SOURCES categories.cc chronos.cc config_json.cc families.cc model_spec.cc profile.cc safetensors.cc
  PRIVATE nlohmann_json::nlohmann_json)

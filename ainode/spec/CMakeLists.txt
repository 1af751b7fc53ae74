ainode_library(spec
  SOURCES categories.cc chronos.cc config_json.cc families.cc model_spec.cc profile.cc safetensors.cc
          timesfm.cc
  PRIVATE external::json)

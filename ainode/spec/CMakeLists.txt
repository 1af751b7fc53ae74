ainode_library(spec
  SOURCES categories.cc checkpoint.cc chronos.cc classical.cc config_json.cc decoding_work.cc
          families.cc model_spec.cc profile.cc safetensors.cc timer.cc timesfm.cc
  PRIVATE external::json)

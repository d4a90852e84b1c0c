// Opt-in: empty where nlohmann/json is not installed.
#if __has_include(<nlohmann/json.hpp>)
#include "millrace/dataset/coco.ipp"
#include "millrace/dataset/sources.ipp"
#endif

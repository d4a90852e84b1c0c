// Opt-in: empty where protozero is not installed.
#if __has_include(<protozero/pbf_reader.hpp>)
#include "millrace/net/onnx.ipp"
#endif

#include "millrace/net/quantize.ipp"

#include "millrace/image/decoders.ipp"

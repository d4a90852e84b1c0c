#include "millrace/image/image.ipp"
#include "millrace/image/encoders.ipp"

#include "millrace/image/image.ipp"

#include "millrace/compress/compress.ipp"

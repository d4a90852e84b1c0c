#include "millrace/load/transforms.ipp"

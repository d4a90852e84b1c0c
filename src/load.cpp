#include "millrace/load/load.ipp"
#include "millrace/load/transforms.ipp"

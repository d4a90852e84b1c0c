#include "millrace/load/load.ipp"

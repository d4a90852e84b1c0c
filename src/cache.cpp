#include "millrace/cache/cache.ipp"

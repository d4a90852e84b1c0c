#include "millrace/core/core.ipp"

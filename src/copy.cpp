#include "millrace/copy/copy.ipp"

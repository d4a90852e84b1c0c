#include "millrace/conv/int8.ipp"

#include "millrace/conv/conv.ipp"

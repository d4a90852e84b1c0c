#include "millrace/net/operators.ipp"

#include "millrace/remote/remote.ipp"

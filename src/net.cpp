#include "millrace/net/graph.ipp"
#include "millrace/net/network.ipp"

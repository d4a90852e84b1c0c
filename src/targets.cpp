#include "millrace/dataset/targets.ipp"

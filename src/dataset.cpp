#include "millrace/dataset/dataset.ipp"

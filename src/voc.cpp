#include "millrace/dataset/voc.ipp"

#include "millrace/dataset/yolo.ipp"

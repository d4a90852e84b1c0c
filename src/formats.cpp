#include "millrace/formats/formats.ipp"

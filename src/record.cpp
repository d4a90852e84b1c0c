#include "millrace/record/record.ipp"

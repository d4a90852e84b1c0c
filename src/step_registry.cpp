#include "millrace/load/step_registry.ipp"
